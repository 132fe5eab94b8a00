"""Quantising an encoder's matrices to 8 bits, with a scale for each row."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from stylebreak.models.encoders.base import copy_for_export
from stylebreak.models.network import Network

_CODES, _SCALES = "codes", "scales"


def _quantize_rows(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return the int8 codes [rows, columns] and the scales [rows]."""
    scales = matrix.detach().abs().amax(1).clamp(min=1e-12) / 127
    return (matrix.detach() / scales[:, None]).round().to(torch.int8), scales


class _QuantizedEmbedding(nn.Module):
    codes: Tensor  # [ids, width]
    scales: Tensor  # [ids, 1]

    def __init__(self, source: nn.Embedding) -> None:
        super().__init__()
        codes, scales = _quantize_rows(source.weight)
        self.register_buffer(_CODES, codes)
        self.register_buffer(_SCALES, scales[:, None])

    @property
    def weight(self) -> Tensor:
        return self.codes.float() * self.scales

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.codes).float() * nn.functional.embedding(
            ids, self.scales
        )


class _QuantizedLinear(nn.Module):
    """For export only: it becomes ONNX Runtime's integer product. `IntegerLinear` computes it."""

    codes: Tensor  # [inputs, outputs]
    scales: Tensor  # [outputs]

    def __init__(self, source: nn.Linear) -> None:
        super().__init__()
        codes, scales = _quantize_rows(source.weight)
        self.register_buffer(_CODES, codes.T.contiguous())
        self.register_buffer(_SCALES, scales)
        self.bias = source.bias

    def forward(self, values: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (values, self.codes, self.scales, None, self.bias),
            dtype=values.dtype,
            shape=(*values.shape[:-1], self.codes.shape[1]),
            version=1,
        )


def quantize_network(network: Network) -> Network:
    """Return a copy for export, with the encoder's linear and embedding layers in 8 bits."""
    network = copy_for_export(network)
    for name, module in list(network.encoder.named_modules()):
        if type(module) is nn.Linear:
            network.encoder.set_submodule(name, _QuantizedLinear(module))
        elif type(module) is nn.Embedding:
            network.encoder.set_submodule(name, _QuantizedEmbedding(module))
    return network


def dequantize_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return stored weights, quantised or not, as the state dict of a float32 module."""
    state = {}
    for key, tensor in weights.items():
        module, _, leaf = key.rpartition(".")
        if leaf == _CODES:
            scales = weights[f"{module}.{_SCALES}"]
            matrix = tensor.float() * scales
            state[f"{module}.weight"] = matrix.T if scales.ndim == 1 else matrix
        elif leaf != _SCALES:
            state[key] = tensor
    return state
