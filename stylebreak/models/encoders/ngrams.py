"""A small encoder over hashed n-grams. It is trained from scratch, so it serves any language."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stylebreak.config.encoders import NgramSettings
from stylebreak.models.encoders.base import EmbeddingLayout, Encoder

_MAX_MIXUP_WEIGHT = 0.8


class NgramEncoder(Encoder):
    def __init__(self, settings: NgramSettings, body: None) -> None:
        super().__init__()
        self.dropout, self.mixup_probability = settings.dropout, settings.mixup_probability
        self.layout = EmbeddingLayout(settings.width, is_per_boundary=settings.reads_pairs)
        self.table = nn.Embedding(settings.buckets, settings.width)
        nn.init.normal_(self.table.weight, std=0.01)

    def forward(self, ids: Tensor, weights: Tensor, bag_sizes: Tensor) -> Tensor:
        """Embed the bags from `NgramBags`.

        Args:
            ids: [n-grams]: the buckets of all bags, concatenated.
            weights: [n-grams].
            bag_sizes: [bags].

        Returns:
            [bags, width].
        """
        starts = bag_sizes.cumsum(0) - bag_sizes
        if self.training and self.dropout:
            kept_indices = (torch.rand_like(weights) >= self.dropout).nonzero()[:, 0]
            ids, weights = ids[kept_indices], weights[kept_indices] / (1 - self.dropout)
            starts = torch.searchsorted(kept_indices, starts)
        sums = nn.functional.embedding_bag(
            ids, self.table.weight, starts, mode="sum", per_sample_weights=weights
        )
        embeddings = sums / (bag_sizes[:, None] + 1).sqrt()
        if self.training and self.mixup_probability:
            mixup_weights = _MAX_MIXUP_WEIGHT * torch.rand_like(embeddings[:, :1])
            is_mixed = torch.rand_like(mixup_weights) < self.mixup_probability
            shuffled = embeddings.detach()[torch.randperm(len(embeddings))]
            embeddings = embeddings.lerp(shuffled, mixup_weights * is_mixed)
        return embeddings

    def encode(self, batch: Sequence[dict[str, Tensor]]) -> Tensor:
        return self(**{key: torch.cat([inputs[key] for inputs in batch]) for key in batch[0]})
