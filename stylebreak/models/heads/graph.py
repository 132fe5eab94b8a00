"""ECNN-ASCD and GCNN-ASCD as Alsheddi and Menai (2025) publish them."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch_geometric.nn import EdgeConv, GCNConv

from stylebreak.config.heads import GraphSettings
from stylebreak.models.encoders.base import EmbeddingLayout
from stylebreak.models.heads.classifier import build_boundary_output


def build_edge_index(mask: Tensor, settings: GraphSettings) -> Tensor:
    """Return [2, edges]: each source and target. An edge to padding becomes a self-loop there."""
    nodes = torch.arange(mask.numel(), device=mask.device).view_as(mask)
    targets = nodes[:, 1:].flatten()
    edges = [torch.stack([targets - mask[:, 1:].flatten().long(), targets])]
    if settings.both_ways:
        edges.append(edges[0].flip(0))
    if settings.convolution == "gcn":
        edges.append(nodes.flatten().expand(2, -1))
    return torch.cat(edges, 1)


class GraphLayer(nn.Module):
    """Algorithm 3 of the paper."""

    def __init__(
        self,
        settings: GraphSettings,
        is_first: bool,
        initial_width: int,
        in_width: int,
        out_width: int,
    ) -> None:
        super().__init__()
        self.convolve = (
            EdgeConv(
                nn.Sequential(
                    nn.Linear(2 * in_width, in_width), nn.ReLU(), nn.Linear(in_width, out_width)
                ),
                aggr="mean",
            )
            if settings.convolution == "edge"
            else GCNConv(in_width, out_width, add_self_loops=False)
        )
        self.previous = (
            nn.Linear(in_width, out_width) if settings.previous_edges and not is_first else None
        )
        self.initial = nn.Linear(initial_width, out_width) if settings.initial_nodes else None
        self.importance = nn.Linear(out_width, 1) if settings.attention else None
        self.dropout = nn.Dropout(settings.dropout)

    def forward(
        self, nodes: Tensor, edges: Tensor | None, initial: Tensor, edge_index: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the nodes [windows, segments, width] and edges [windows, segments - 1, width]."""
        nodes = self.convolve(nodes.flatten(0, 1), edge_index).relu().view(*nodes.shape[:2], -1)
        endpoints = torch.stack([nodes[:, :-1], nodes[:, 1:]])  # [2, windows, edges, width]
        if self.importance is not None:
            endpoints = endpoints * self.importance(endpoints).softmax(0)
        new_edges = endpoints.sum(0)
        if self.previous is not None:
            new_edges = new_edges + self.previous(edges)
        if self.initial is not None:
            new_edges = new_edges + self.initial(initial[:, :-1])
        return nodes, self.dropout(new_edges)


class GraphHead(nn.Module):
    def __init__(self, settings: GraphSettings, layout: EmbeddingLayout) -> None:
        super().__init__()
        self.settings = settings
        widths = [-(-layout.width // 2**index) for index in range(settings.layers + 1)]
        self.layers = nn.ModuleList(
            GraphLayer(settings, index == 0, layout.width, *sizes)
            for index, sizes in enumerate(pairwise(widths))
        )
        self.classifier = nn.Linear(widths[-1], 1)

    def forward(self, embeddings: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        nodes, edges, edge_index = embeddings, None, build_edge_index(mask, self.settings)
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, embeddings, edge_index)
        return build_boundary_output(self.classifier(edges)[..., 0], mask)
