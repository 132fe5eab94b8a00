"""The macro F1 that 8-bit weights and activations cost a model with a pretrained encoder.

    python benchmarks/precision.py DATA MODEL

The reference is the torch network in 32 bits, with the published weights of every frozen layer.
Fine-tuned layers are stored in 8 bits only, so the rounding of their weights is not counted.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import cyclopts
import torch

from stylebreak.backends.torch_backend import TorchBackend, restore_network
from stylebreak.batch.systems import gather
from stylebreak.metrics.significance import compare_systems
from stylebreak.persistence.directory import SavedModel
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.predictor import Predictor
from stylebreak.report.comparison import comparison_table


def load_in_float32(saved: SavedModel) -> Model:
    """Return the model on torch, without any rounding of activations."""
    recipe, network = saved.manifest.recipe, restore_network(saved, saved.load_weights())
    if recipe.encoder.kind not in ("pooled", "transformer"):
        raise SystemExit(f"encoder.kind={recipe.encoder.kind} has no published weights")
    published, *_ = resolve_name(recipe.encoder.module_class).initialize(recipe.encoder, ())
    frozen = {name: w for name, w in published.named_parameters() if not w.requires_grad}
    network.encoder.load_state_dict(frozen, strict=False)
    model, backend = Model(saved, "cpu"), TorchBackend(network, torch.device("cpu"))
    model.predictor = Predictor(model.featurizer, backend, recipe)
    return model


def main(data: Path, model: str, *, split: str = "validation") -> None:
    loaders: dict[str, Callable[[SavedModel], Model]] = {
        "32 bits": load_in_float32,
        "8 bits": partial(Model, device="cpu"),
    }
    runs = {name: [gather(model, data, split, load_model)] for name, load_model in loaders.items()}
    print(comparison_table(compare_systems(runs, {"8 bits": "32 bits"}), "markdown"))


if __name__ == "__main__":
    cyclopts.run(main)
