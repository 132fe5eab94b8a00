"""The edge-convolutional layer of Alsheddi and Menai (2025), on a batch of path graphs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing


class Paths(NamedTuple):
    """Windows padded to one length, as one graph whose edges run forwards, then backwards."""

    edge_index: Tensor  # [2, 2 * windows * boundaries]
    edge_mask: Tensor  # [windows, boundaries, 1]: 0 for an edge to padding

    @classmethod
    def from_mask(cls, mask: Tensor) -> "Paths":
        nodes = torch.arange(mask.numel(), device=mask.device).view_as(mask)
        left, right = nodes[:, :-1].flatten(), nodes[:, 1:].flatten()
        return cls(
            torch.stack([torch.cat([left, right]), torch.cat([right, left])]), mask[:, 1:, None]
        )


class ECNNLayer(MessagePassing):
    """Algorithm 3 of the paper: an edge convolution updates the nodes, then each edge's state
    becomes the sum of its earlier state, its two new nodes and its first node's initial state.

    Added to that: a message also carries its edge's state and direction, a node also receives the
    mean of the window's edges, and nodes and edges keep a residual path.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(aggr="sum")
        self.convolve = nn.Sequential(
            nn.Linear(3 * width + 1, width), nn.GELU(), nn.Linear(width, width)
        )
        self.document = nn.Linear(width + 1, width)
        self.previous = nn.Linear(width, width)
        self.initial = nn.Linear(width, width)
        self.node_norm = nn.LayerNorm(width)
        self.edge_norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, nodes: Tensor, edges: Tensor, initial: Tensor, paths: Paths
    ) -> tuple[Tensor, Tensor]:
        """Return the updated nodes and edges.

        Args:
            nodes: [windows, segments, width].
            edges: [windows, segments - 1, width].
            initial: The nodes before the first layer.
            paths: The graph of the batch.
        """
        state, mask = self.edge_norm(edges), paths.edge_mask
        directed = torch.cat([torch.cat([state, mask], 2), torch.cat([state, -mask], 2)])
        message_sums = self.propagate(
            paths.edge_index,
            x=self.node_norm(nodes).flatten(0, 1),
            edge=directed.flatten(0, 1),
        ).view(*nodes.shape[:2], -1)
        mean_message = message_sums[..., :-1] / message_sums[..., -1:].clamp(min=1)
        count = mask.sum(1, keepdim=True).clamp(min=1)
        summary = torch.cat([(state * mask).sum(1, keepdim=True) / count, count.log()], 2)
        new_nodes = torch.relu(mean_message + self.document(summary))
        update = self.previous(state) + new_nodes[:, :-1] + new_nodes[:, 1:]
        update = update + self.initial(initial[:, :-1])
        return nodes + self.dropout(new_nodes), edges + self.dropout(update)

    def message(self, x_i: Tensor, x_j: Tensor, edge: Tensor) -> Tensor:
        """Return [edges, width + 1]: the message and a count of 1, or zeros for padding."""
        mask = edge[:, -1:].abs()
        return torch.cat([self.convolve(torch.cat([x_i, x_j - x_i, edge], 1)) * mask, mask], 1)

    def aggregate(self, inputs: Tensor, index: Tensor, dim_size: int) -> Tensor:
        """Sum whole rows. The inherited method is exported as a slow element-wise scatter."""
        return inputs.new_zeros(dim_size, inputs.shape[1]).index_add(0, index, inputs)
