"""The losses of a head, and the module that applies a recipe's loss to a batch."""

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity, cross_entropy

from stylebreak.config.training import TrainingSettings
from stylebreak.models.network import Batch, HeadOutput, Network
from stylebreak.training.sampling import DIFFERENT_AUTHORS, UNKNOWN


def _compute_masked_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """Return element-wise losses for labels from `build_pair_labels`, and 0 for UNKNOWN."""
    targets = (labels == DIFFERENT_AUTHORS).float()
    return binary_cross_entropy_with_logits(logits, targets, reduction="none") * (labels != UNKNOWN)


def compute_change_loss(
    logits: HeadOutput, labels: Tensor, settings: TrainingSettings, mean_boundary_count: float
) -> Tensor:
    """Return the cross-entropy on the boundaries, on the labelled pairs and on the windows.

    Args:
        logits: The head's output.
        labels: [windows, segments, segments], from `build_pair_labels`.
        settings: Gives the weights of the pair loss and the window loss.
        mean_boundary_count: The mean over all batches. Dividing by it, and not by this batch's
            count, gives every boundary the same weight, as the score does.
    """
    boundaries, pairs, window_logits = logits
    boundary_labels = labels.diagonal(1, 1, 2)
    known_counts = (labels != UNKNOWN).sum((1, 2)).clamp(min=1)
    pair_losses = (
        _compute_masked_losses(pairs, labels).sum((1, 2))
        / known_counts
        * (boundary_labels != UNKNOWN).sum(1)
    )
    total = (
        _compute_masked_losses(boundaries, boundary_labels).sum()
        + settings.pair_loss * pair_losses.sum()
    )
    window_loss = _compute_masked_losses(window_logits, boundary_labels.amax(1)).mean()
    return total / mean_boundary_count + settings.window_loss * window_loss


def compute_cosent_loss(first: Tensor, second: Tensor, changes: Tensor, scale: float) -> Tensor:
    """Return a loss that ranks every same-author pair's cosine above every other pair's.

    Args:
        first: [pairs, width].
        second: [pairs, width].
        changes: [pairs]: True where the authors differ.
        scale: The factor on the cosines.
    """
    cosines = scale * cosine_similarity(first, second)
    gaps = cosines[changes, None] - cosines[~changes]
    return torch.cat([gaps.new_zeros(1), gaps.flatten()]).logsumexp(0)


def compute_virtual_softmax_loss(features: Tensor, classes: nn.Linear, changes: Tensor) -> Tensor:
    """Return the cross-entropy with a third class, whose logit bounds the true class's.

    The third class's weight has the norm of the true class's and the direction of the features.

    Args:
        features: [pairs, width].
        classes: The last layer. Its bias is not used: it could exceed the bound without learning.
        changes: [pairs]: True where the authors differ.
    """
    labels = changes.long()
    virtual_logits = classes.weight.norm(dim=1)[labels] * features.float().norm(dim=1)
    class_logits = (features @ classes.weight.T).float()
    return cross_entropy(torch.cat([class_logits, virtual_logits[:, None]], 1), labels)


class Objective(nn.Module):
    """The network with its recipe's loss."""

    def __init__(self, network: Network, mean_boundary_count: float) -> None:
        super().__init__()
        self.network, self.mean_boundary_count = network, mean_boundary_count
        self.settings = network.recipe.training
        if network.recipe.head.kind != "grid":
            self.settings = self.settings.model_copy(update={"pair_loss": 0})

    def get_stage(self, progress: float) -> tuple[float, float]:
        """Return the start and end of the stage that contains `progress`. CoSENT has two stages."""
        if self.settings.loss != "cosent":
            return 0, 1
        split = self.settings.cosent_share
        return (0, split) if progress < split else (split, 1)

    def forward(self, step_data: tuple[Batch, NDArray], progress: float) -> Tensor:
        """Return the loss of a batch and its pair labels, at the fraction `progress` of the run."""
        batch, labels = step_data[0], self.network.to_tensors(step_data[1])
        network, settings = self.network, self.settings
        is_head_stage = self.get_stage(progress)[0] > 0
        network.encoder.train(not is_head_stage and not network.recipe.encoder.is_frozen)
        with torch.set_grad_enabled(not is_head_stage):
            embeddings = network.embed(batch)  # [windows, embeddings, width]
        boundary_labels = labels.diagonal(1, 1, 2)
        mask = boundary_labels != UNKNOWN
        changes = boundary_labels[mask] == DIFFERENT_AUTHORS
        if settings.loss == "virtual-softmax":
            features = network.head.extract_features(embeddings)[mask]
            return compute_virtual_softmax_loss(features, network.head.classes, changes)
        if settings.loss == "cosent" and not is_head_stage:
            first, second = embeddings[:, :-1][mask], embeddings[:, 1:][mask]
            return compute_cosent_loss(first, second, changes, settings.cosent_scale)
        logits = network.classify(embeddings, batch)
        member_count = len(logits[0]) // len(labels)  # an ensemble concatenates its logits
        labels = labels.repeat(member_count, 1, 1)
        return compute_change_loss(
            logits, labels, settings, member_count * self.mean_boundary_count
        )
