"""Batching inputs of different lengths."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

_TOKENS_PER_CPU_CALL, _TOKENS_PER_GPU_CALL = 1400, 49152
_LENGTH_MULTIPLE = 16


def group_by_length(lengths: Sequence[int], is_cuda: bool) -> list[list[int]]:
    """Return the indices of the sequences in each transformer call, grouped by similar length."""
    token_limit = _TOKENS_PER_GPU_CALL if is_cuda else _TOKENS_PER_CPU_CALL
    groups: list[list[int]] = [[]]
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if groups[-1] and (len(groups[-1]) + 1) * lengths[index] > token_limit:
            groups.append([])
        groups[-1].append(index)
    return groups


def group_inputs(inputs: Sequence[dict[str, Tensor]]) -> list[list[int]]:
    """Apply `group_by_length` to the `ids` of each input."""
    lengths = [len(arguments["ids"]) for arguments in inputs]
    return group_by_length(lengths, inputs[0]["ids"].is_cuda)


def pad_tensors(tensors: Sequence[Tensor]) -> Tensor:
    """Stack with padding to a multiple of 16: on a CPU, every new shape compiles new kernels."""
    stacked = pad_sequence(list(tensors), batch_first=True)
    padding = -stacked.shape[1] % _LENGTH_MULTIPLE
    return nn.functional.pad(stacked, (0, 0) * (stacked.ndim - 2) + (0, padding))


def pad_inputs(inputs: Sequence[dict[str, Tensor]], *keys: str) -> list[Tensor]:
    """Return one padded tensor for each of `keys`."""
    return [pad_tensors([arguments[key] for arguments in inputs]) for key in keys]


def stack_padded(arrays: Sequence[NDArray]) -> NDArray:
    """Stack arrays of one rank, padding every axis with zeros."""
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked
