"""Standardising measured inputs."""

import torch
from torch import Tensor, nn


class Standardize(nn.Module):
    """Zero mean and unit std for each channel, fitted once before training."""

    mean: Tensor
    std: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.is_fitting = False
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("std", torch.ones(channels))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        """`values` is [..., channels]; `mask` is [..., 1], and 0 for padding."""
        if self.is_fitting:
            unpadded = values[mask[..., 0] > 0]
            self.mean.copy_(unpadded.mean(0))
            self.std.copy_(unpadded.std(0, correction=0) + 0.02)
        return ((values - self.mean) / self.std).clamp(-6, 6)
