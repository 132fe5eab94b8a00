"""The torch modules as ONNX graphs that refer to the stored weights."""

import logging
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import onnx_ir
import torch
from numpy.typing import NDArray
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from onnxscript.optimizer import fold_constants, inline, remove_unused_nodes
from torch import nn
from torch.export import Dim

from stylebreak.errors import StylebreakError, describe_error
from stylebreak.features.inputs import Featurizer, Inputs
from stylebreak.models.network import Network

_DYNAMIC_AXES = {
    "embeddings": [1],
    "stylometric_features": [1],
    "overlap": [2, 3],
    "mask": [1],
    "level": [],
}
"""In any other input, the first axis is dynamic."""


class Graph(NamedTuple):
    content: bytes
    weights: list[str]
    """The stored tensors that it refers to."""


def export_graphs(
    network: Network, featurizer: Featurizer, include_encoder: bool = True
) -> dict[str, Graph]:
    """Export a network.

    Args:
        network: It must be on the CPU.
        featurizer: Makes the example inputs.
        include_encoder: False exports only the head.

    Returns:
        The graphs by name: `head`, `encoder` and, for some encoders, `trunk`.

    Raises:
        StylebreakError: torch cannot export a module.
    """
    network.eval()
    example = featurizer(["a b c", "b c", "c", "d", "e"], None)
    try:
        graphs = _export_encoder(network, example) if include_encoder else {}
        return graphs | {"head": _export_head(network, example)}
    except torch.onnx.OnnxExporterError as error:
        cause = describe_error(error.__cause__ or error)[:200]
        raise StylebreakError(f"cannot export the network to ONNX: {cause}") from error


def _export_encoder(network: Network, example: Inputs) -> dict[str, Graph]:
    calls = network.encoder.get_export_calls(example.encoder_inputs[0])
    return {graph_name: _export_module(*call) for graph_name, call in calls.items()}


def _export_head(network: Network, example: Inputs) -> Graph:
    features = {key: array[None] for key, array in example.features.items()}
    layout = network.encoder.layout
    embeddings = torch.zeros(1, features["mask"].size - layout.is_per_boundary, layout.width)
    return _export_module(network.head, {"embeddings": embeddings.numpy(), **features})


def _export_module(module: nn.Module, example: Mapping[str, NDArray]) -> Graph:
    stored = module.state_dict()

    def should_fold(node: onnx_ir.Node) -> bool | None:
        # Folding a weight into a new constant would store it twice. The runtime folds on loading.
        return False if any(value and value.name in stored for value in node.inputs) else None

    for logger_name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(logger_name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module,
            kwargs={key: torch.tensor(array) for key, array in example.items()},
            dynamic_shapes={
                key: dict.fromkeys(_DYNAMIC_AXES.get(key, [0]), Dim.AUTO) for key in example
            },
            opset_version=23,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        inline(program.model)
        fold_constants(program.model, should_fold=should_fold)
        remove_unused_nodes(program.model)
    ClearMetadataAndDocStringPass()(program.model)
    weight_names = [name for name in program.model.graph.initializers if name in stored]
    for name in weight_names:
        value = program.model.graph.initializers[name]
        assert value.dtype is not None and value.shape is not None
        value.const_value = onnx_ir.ExternalTensor(
            "weights.safetensors", None, None, value.dtype, shape=value.shape, name=name
        )
    model = program.model_proto
    del model.graph.value_info[:]
    return Graph(model.SerializeToString(), weight_names)
