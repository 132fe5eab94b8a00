"""Baselines: a linear model on n-grams, whose weights are set without a training loop."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from stylebreak.features.inputs import Featurize
from stylebreak.models.network import Network
from stylebreak.training.batches import Example
from stylebreak.training.checkpoint import TrainingState

_CONSTANT_LOGIT = 20.0


@torch.no_grad()
def fit_baseline(
    network: Network, featurize: Featurize, examples: Sequence[Example]
) -> TrainingState:
    """Set the weights of a linear network as `training.fit` specifies.

    Args:
        network: An n-gram table of width 1 under a linear classifier. It is changed in place.
        featurize: Makes the bags of n-grams.
        examples: The training windows.

    Returns:
        A state that holds only the elapsed time.
    """
    start_time, settings = time.monotonic(), network.recipe.training
    table, classes = network.encoder.table.weight, network.head.classes
    if settings.fit == "logistic":
        labels = np.concatenate([example.changes for example in examples])
        matrix = sparse.vstack(
            [
                _build_feature_matrix(
                    featurize(example.segments, None).encoder_inputs[0], len(table)
                )
                for example in examples
            ]
        )
        inverse_regularization = 1 / settings.weight_decay if settings.weight_decay else np.inf
        regression = LogisticRegression(C=inverse_regularization, max_iter=1000).fit(matrix, labels)
        table.copy_(torch.tensor(regression.coef_.T))
        bias = regression.intercept_.item()
    else:
        table.zero_()
        bias = _CONSTANT_LOGIT if settings.fit == "always-1" else -_CONSTANT_LOGIT
    classes.load_state_dict({"weight": torch.tensor([[0], [1]]), "bias": torch.tensor([0, bias])})
    return TrainingState(run_digest="", seconds=time.monotonic() - start_time)


def _build_feature_matrix(bags: dict[str, NDArray], buckets: int) -> sparse.csr_matrix:
    """Return [boundaries, buckets], scaled as `NgramEncoder` scales a bag."""
    sizes = bags["bag_sizes"]
    values = bags["weights"] / np.repeat(np.sqrt(sizes + 1, dtype=np.float32), sizes)
    return sparse.csr_matrix((values, bags["ids"], np.cumsum([0, *sizes])), (len(sizes), buckets))
