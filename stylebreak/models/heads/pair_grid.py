"""Compares every segment of a window with every other, and pools the result per boundary."""

import torch
from torch import Tensor, nn

from stylebreak.config.heads import GridSettings
from stylebreak.features.overlap import WEIGHTINGS
from stylebreak.models.heads.standardize import Standardize

_RADII = (1, 2, 4, 256)
"""The numbers of segments on each side of a boundary that are compared."""
_STYLE_COUNT, _STYLE_WIDTH = 4, 16
_MAX_DISTANCE = 8


def _average_masked(values: Tensor, mask: Tensor, axis: int) -> Tensor:
    return (values * mask).sum(axis, keepdim=True) / mask.sum(axis, keepdim=True).clamp(min=1)


class _GridLayer(nn.Module):
    """Updates a pair from adjacent pairs, and from its segments' similarities to all others."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolution = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation)
        self.profile_input = nn.Linear(width, width // 2 + 1)
        self.profile_output = nn.Linear(width // 2 + 1, width)
        self.row = nn.Linear(width, width)
        self.out = nn.Linear(width, width)

    def forward(self, grid: Tensor, mask: Tensor) -> Tensor:
        state = self.norm(grid) * mask  # [windows, segments, segments, width]
        convolved = self.convolution(state.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        profiles = (self.profile_input(state) * mask).permute(0, 3, 1, 2).contiguous()
        profile_products = (profiles @ profiles.transpose(2, 3)).permute(0, 2, 3, 1).contiguous()
        profile_products = profile_products / mask.sum(2, keepdim=True).clamp(min=1)
        row = self.row(_average_masked(state, mask, 2))
        mixed = convolved + self.profile_output(profile_products) + row + row.transpose(1, 2)
        return grid + self.out(nn.functional.gelu(mixed))


class PairGrid(nn.Module):
    def __init__(self, settings: GridSettings, vector_count: int) -> None:
        """`vector_count` is the number of vectors in an embedding whose cosines are inputs."""
        super().__init__()
        width, grid_width = settings.width, settings.grid_width
        self.overlap_channel_count = len(settings.overlap) * WEIGHTINGS * settings.measured
        channel_count = self.overlap_channel_count + _STYLE_COUNT + vector_count
        self.styles = nn.Linear(width, _STYLE_COUNT * _STYLE_WIDTH)
        self.standardize_pairs = Standardize(2 * channel_count)
        self.standardize_sides = Standardize(2 * channel_count * len(_RADII))
        self.project = nn.Linear(width, 3 * grid_width)
        self.cell = nn.Linear(2 * channel_count + grid_width, grid_width)
        self.distance = nn.Embedding(2 * _MAX_DISTANCE + 1, grid_width)
        nn.init.normal_(self.distance.weight, std=0.2)
        self.layers = nn.ModuleList(
            _GridLayer(grid_width, 2**index) for index in range(settings.grid_layers)
        )
        self.norm = nn.LayerNorm(grid_width)
        self.pair_classifier = nn.Linear(grid_width, 1)
        self.edge = nn.Linear((2 * channel_count + 3 * grid_width) * len(_RADII), width)

    def forward(
        self, nodes: Tensor, vectors: list[Tensor], overlap: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Compare all pairs of segments.

        Args:
            nodes: [windows, segments, width].
            vectors: Each [windows, segments, its width].
            overlap: [windows, overlap channels, segments, segments].
            mask: [windows, segments]: 0 for padding.

        Returns:
            The edges' inputs [windows, segments - 1, width], and the logits that the authors
            differ [windows, segments, segments].
        """
        styles = self.styles(nodes).unflatten(2, (_STYLE_COUNT, _STYLE_WIDTH)).transpose(1, 2)
        compared = [styles, *(vector[:, None] for vector in vectors)]
        products = torch.cat(
            [
                overlap[:, : self.overlap_channel_count],
                *(side @ side.transpose(2, 3) for side in compared),
            ],
            1,
        )  # [windows, channels, segments, segments]
        positions = torch.arange(nodes.shape[1], device=nodes.device)
        offset = positions[None] - positions[:, None]  # [segments, segments]
        pair_mask = (mask[:, :, None] * mask[:, None])[..., None]

        identity = (offset == 0).float()
        norms = (products * identity).sum(3, keepdim=True)  # [windows, channels, segments, 1]
        cosines = self._compute_cosines(products, norms, norms.transpose(2, 3)).permute(0, 2, 3, 1)
        off_diagonal_mask = pair_mask * (1 - identity[..., None])
        row_means = _average_masked(cosines, off_diagonal_mask, 2)
        relative = cosines - (row_means + row_means.transpose(1, 2)) / 2
        features = torch.cat([cosines, relative], 3)  # [windows, segments, segments, 2 * channels]
        features = self.standardize_pairs(features, off_diagonal_mask) * off_diagonal_mask
        projected, row_terms, column_terms = self.project(nodes).chunk(3, 2)
        differences = (projected[:, :, None] - projected[:, None]).abs()
        grid = self.cell(torch.cat([features, differences], 3))
        grid = grid + row_terms[:, :, None] + column_terms[:, None]
        grid = grid + self.distance(offset.clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE)
        for layer in self.layers:
            grid = layer(grid, pair_mask)
        grid = self.norm(grid)
        logits = self.pair_classifier(grid)[..., 0]
        edges = self._pool_boundaries(products, grid, offset[:-1], mask)
        return edges, logits + logits.transpose(1, 2)

    def _compute_cosines(self, products: Tensor, first: Tensor, second: Tensor) -> Tensor:
        cosines = products / (first * second + 1e-3).sqrt()
        # The overlap's cosines concentrate near zero, and the square root separates them.
        roots = (cosines[:, : self.overlap_channel_count] + 1e-4).sqrt()
        return torch.cat([roots, cosines[:, self.overlap_channel_count :]], 1)

    def _pool_boundaries(
        self, products: Tensor, grid: Tensor, offset: Tensor, mask: Tensor
    ) -> Tensor:
        """Return [windows, boundaries, width] from both sides of each boundary at each radius."""
        radius = offset.new_tensor(_RADII)[:, None, None]
        segment_mask = mask[:, None, None]
        # [windows, 1, radii * boundaries, segments]: the weights of each side's mean
        left, right = (
            (side / side.sum(3, keepdim=True).clamp(min=1)).flatten(1, 2)[:, None]
            for side in (
                ((offset <= 0) & (offset > -radius)) * segment_mask,
                ((offset > 0) & (offset <= radius)) * segment_mask,
            )
        )
        cells = torch.cat([products, grid.permute(0, 3, 1, 2).contiguous()], 1)
        from_left, from_right = left @ cells, right @ cells
        # The mean cell between the sides, within the left one, and within the right one.
        blocks = [
            (from_left * right).sum(3),
            (from_left * left).sum(3),
            (from_right * right).sum(3),
        ]
        channel_count = products.shape[1]

        def group_by_boundary(values: Tensor) -> Tensor:
            return values.reshape(values.shape[0], -1, offset.shape[0]).transpose(1, 2)

        cosines = group_by_boundary(
            self._compute_cosines(*(block[:, :channel_count] for block in blocks))
        )
        edge_mask = mask[:, 1:, None]
        sides = self.standardize_sides(
            torch.cat([cosines, cosines - _average_masked(cosines, edge_mask, 1)], 2), edge_mask
        )
        return self.edge(
            torch.cat(
                [sides, *(group_by_boundary(block[:, channel_count:]) for block in blocks)], 2
            )
        )
