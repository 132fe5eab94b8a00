"""Our head: from embeddings and measured features, through the pair grid and ECNN, to logits."""

import torch
from torch import Tensor, nn

from stylebreak.config.base import LEVEL_IDS
from stylebreak.config.heads import GridSettings
from stylebreak.features import stylometry
from stylebreak.models.encoders.base import EmbeddingLayout
from stylebreak.models.heads.ecnn import ECNNLayer, Paths
from stylebreak.models.heads.pair_grid import PairGrid
from stylebreak.models.heads.standardize import Standardize


class GridHead(nn.Module):
    def __init__(self, settings: GridSettings, layout: EmbeddingLayout) -> None:
        super().__init__()
        self.layout, self.measured = layout, settings.measured
        self.vectors_width = sum(layout.vector_widths)
        width = settings.width
        self.standardize_stylometry = Standardize(stylometry.WIDTH)
        self.stylometry_projection = nn.Linear(stylometry.WIDTH, width)
        self.standardize_embeddings = (
            Standardize(layout.width - self.vectors_width)
            if settings.standardize_embeddings
            else None
        )
        self.embedding_projection = nn.Linear(layout.width, width)
        self.levels = nn.Embedding(len(LEVEL_IDS), 3 * width)
        nn.init.zeros_(self.levels.weight)
        self.node = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU())
        self.grid = PairGrid(settings, len(layout.vector_widths))
        self.edge = nn.Linear(4 * width, width)
        self.layers = nn.ModuleList(
            ECNNLayer(width, settings.dropout) for _ in range(settings.layers)
        )
        self.output_norm = nn.Sequential(nn.LayerNorm(width), nn.GELU())
        self.classifier = nn.Linear(width, 1)
        self.window_classifier = nn.Linear(2 * width + 1, 1)
        self.embedding_dropout = nn.Dropout(settings.embedding_dropout)
        self.stylometry_dropout = nn.Dropout(settings.stylometry_dropout)

    def forward(
        self,
        embeddings: Tensor,  # [windows, segments, layout.width]
        stylometric_features: Tensor,  # [windows, segments, stylometry.WIDTH]
        overlap: Tensor,  # [windows, channels, segments, segments]
        level: Tensor,  # [windows, 1]
        mask: Tensor,  # [windows, segments]: 0 for padding
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of `HeadOutput`."""
        node_shift, edge_shift, edge_gain = self.levels(level).chunk(3, 2)
        vectors, embeddings = self._split_vectors(embeddings, mask)
        initial = self.embedding_projection(self.embedding_dropout(embeddings)) + node_shift
        if self.measured:
            standardized = self.standardize_stylometry(stylometric_features, mask[..., None])
            initial = (
                initial + self.stylometry_projection(self.stylometry_dropout(standardized)) / 2
            )
        initial = initial + self.node(initial)  # [windows, segments, width]
        grid_edges, pair_logits = self.grid(initial, vectors, overlap, mask)
        left, right = initial[:, :-1], initial[:, 1:]
        edges = self.edge(torch.cat([left, right, left * right, (left - right).abs()], 2))
        edges = edges + grid_edges * (1 + 4 * edge_gain) + edge_shift
        nodes, paths = initial, Paths.from_mask(mask)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, initial, paths)
        states = self.output_norm(edges)  # [windows, boundaries, width]
        edge_mask = paths.edge_mask
        count = edge_mask.sum(1).clamp(min=1)
        mean, maximum = (states * edge_mask).sum(1) / count, states - 1e4 * (1 - edge_mask)
        window_logits = self.window_classifier(torch.cat([mean, maximum.amax(1), count.log()], 1))
        return self.classifier(states)[..., 0], pair_logits, window_logits[:, 0]

    def _split_vectors(self, embeddings: Tensor, mask: Tensor) -> tuple[list[Tensor], Tensor]:
        """Return the vectors that the grid compares, and the nodes' input."""
        widths = [*self.layout.vector_widths, self.layout.width - self.vectors_width]
        *vectors, remainder = embeddings.split(widths, 2)
        units = [nn.functional.normalize(vector, dim=2) for vector in vectors]
        if self.layout.has_weighted_vectors:
            return vectors, torch.cat(units, 2)
        if self.standardize_embeddings is not None:
            remainder = self.standardize_embeddings(remainder, mask[..., None]) / 4
            embeddings = torch.cat([*vectors, remainder], 2)
        return units, embeddings


class Ensemble(nn.ModuleList):
    """Heads whose logits are averaged. In training they are concatenated along the batch axis."""

    def forward(
        self,
        embeddings: Tensor,
        stylometric_features: Tensor,
        overlap: Tensor,
        level: Tensor,
        mask: Tensor,
    ) -> tuple[Tensor, ...]:
        outputs = (head(embeddings, stylometric_features, overlap, level, mask) for head in self)
        return tuple(
            torch.cat(logits) if self.training else torch.stack(logits).mean(0)
            for logits in zip(*outputs, strict=True)
        )


def build_grid_head(settings: GridSettings, layout: EmbeddingLayout) -> nn.Module:
    heads = [GridHead(settings, layout) for _ in range(settings.members)]
    return Ensemble(heads) if len(heads) > 1 else heads[0]
