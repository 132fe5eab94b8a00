"""The head of the pair methods, which classifies each boundary independently."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from stylebreak.config.heads import ClassifierSettings
from stylebreak.models.encoders.base import EmbeddingLayout


def build_boundary_output(boundaries: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Complete the output of a head that compares only adjacent segments.

    Args:
        boundaries: [windows, segments - 1] logits.
        mask: [windows, segments]: 0 for padding.

    Returns:
        A `HeadOutput`, whose pair logits are 0 and whose window logit is the highest boundary's.
    """
    boundaries = boundaries.float()
    window_logits = (boundaries - 1e4 * (1 - mask[:, 1:])).amax(1)
    return boundaries, 0 * mask[:, :, None] * mask[:, None], window_logits


class ClassifierHead(nn.Module):
    def __init__(self, settings: ClassifierSettings, layout: EmbeddingLayout) -> None:
        super().__init__()
        self.reads_pairs = layout.is_per_boundary
        widths = [layout.width * (1 if self.reads_pairs else 3), *settings.hidden]
        self.hidden = nn.Sequential(
            *(nn.Sequential(nn.Linear(*sizes), nn.ReLU()) for sizes in pairwise(widths)),
            nn.Dropout(settings.dropout),
        )
        self.classes = nn.Linear(widths[-1], 2)
        nn.init.zeros_(self.classes.bias)

    def extract_features(self, embeddings: Tensor) -> Tensor:
        """Return the last layer's input [windows, boundaries, width]."""
        if not self.reads_pairs:
            left, right = embeddings[:, :-1], embeddings[:, 1:]
            embeddings = torch.cat([left, right, (left - right).abs()], 2)
        return self.hidden(embeddings)

    def forward(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logits = self.classes(self.extract_features(embeddings)).float()  # [..., 2]
        return build_boundary_output(logits[..., 1] - logits[..., 0], mask)
