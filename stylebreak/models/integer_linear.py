"""ONNX Runtime's `DynamicQuantizeMatMul` in torch, so that both backends give the same embeddings.

ONNX Runtime rounds a linear layer's input to 8 bits, with one range for each call, and each call
holds one text. torch runs padded batches, so here each text in a batch gets a range of its own.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

_MAX_CODE = 255
token_groups: ContextVar[Tensor | None] = ContextVar("token_groups", default=None)
"""[sequences, tokens]: 0 for padding, and from 1 the call that reads the token in ONNX Runtime.
An encoder sets it before it runs transformer layers on a batch."""


def _measure_ranges(values: Tensor) -> tuple[Tensor, Tensor]:
    """Return the minimum and maximum of each text's values and 0, broadcastable to `values`."""
    groups = token_groups.get()
    if values.ndim != 3 or groups is None or groups.shape != values.shape[:2]:
        shape = (-1, *[1] * (values.ndim - 1))  # each index of the first axis is one text
        low, high = values.flatten(1).aminmax(dim=1)
        return low.clamp(max=0).view(shape), high.clamp(min=0).view(shape)
    low, high = values.aminmax(dim=2)  # [sequences, tokens]
    zeros = low.new_zeros(len(groups), groups.shape[1] + 1)
    low = zeros.scatter_reduce(1, groups, low, "amin").gather(1, groups)
    high = zeros.scatter_reduce(1, groups, high, "amax").gather(1, groups)
    return low[..., None], high[..., None]


class IntegerLinear(nn.Module):
    """A linear layer that multiplies 8-bit integers. They are held in float32, which is exact."""

    codes: Tensor  # [inputs, outputs]
    scales: Tensor  # [outputs]

    def __init__(self, codes: Tensor, scales: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.register_buffer("codes", codes.float())
        self.register_buffer("scales", scales)
        self.bias = bias

    @property
    def weight(self) -> Tensor:
        """[outputs, inputs]. Some transformers read its dtype."""
        return (self.codes * self.scales).T

    def forward(self, values: Tensor) -> Tensor:  # [texts, ..., inputs]
        low, high = _measure_ranges(values)
        # On CUDA, division by a Python number is a multiplication, which rounds differently.
        step = torch.where(high > low, (high - low) / high.new_full([1], _MAX_CODE), 1)
        zero_point = (-low / step).round()
        codes = (values / step).round_().clamp_(-zero_point, _MAX_CODE - zero_point)
        output = (codes @ self.codes).mul_(step * self.scales)
        return output if self.bias is None else output.add_(self.bias)


def _group_by_attention_mask(body: nn.Module, args: Any, kwargs: Mapping[str, Any]) -> None:
    mask = kwargs.get("attention_mask")
    token_groups.set(None if mask is None else mask.long())


def install_integer_layers(encoder: nn.Module, stored_state: Mapping[str, Tensor]) -> None:
    """Replace each linear layer that is stored in 8 bits by an `IntegerLinear`, for inference.

    Args:
        encoder: It is changed in place.
        stored_state: The encoder's tensors as they are stored, without dequantisation.
    """
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and f"{name}.codes" in stored_state:
            codes, scales = stored_state[f"{name}.codes"], stored_state[f"{name}.scales"]
            encoder.set_submodule(name, IntegerLinear(codes, scales, module.bias))
    if (body := getattr(encoder, "body", None)) is not None:
        body.register_forward_pre_hook(_group_by_attention_mask, with_kwargs=True)
