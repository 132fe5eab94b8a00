"""The torch network as a backend, for GPUs and for training."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import joblib
import numpy as np
import torch
from numpy.typing import NDArray

from stylebreak.backends.base import Backend, WindowLogits
from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.errors import StylebreakError, describe_error
from stylebreak.features.inputs import Arrays, Inputs
from stylebreak.models.integer_linear import install_integer_layers
from stylebreak.models.network import Network
from stylebreak.models.quantization import dequantize_weights
from stylebreak.persistence.directory import SavedModel, build_mismatch_error

_PROBE_SEGMENTS = [
    "The river is high.",
    "Is it? I can't tell",
    "It is: 12 feet!",
    "so, yes...",
    "OK",
]
_MAX_PROBE_ERROR = 0.1
"""Relative to the norm of the outputs. Rounding alone causes a few hundredths at most."""


def _select_tensors(weights: Mapping[str, NDArray], prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(f"{prefix}."): torch.tensor(array)
        for name, array in weights.items()
        if name.startswith(f"{prefix}.")
    }


def load_state(weights: Mapping[str, NDArray], prefix: str) -> dict[str, torch.Tensor]:
    """Return the state dict of the submodule `prefix` (`encoder` or `head`), in float32."""
    return dequantize_weights(_select_tensors(weights, prefix))


def restore_network(saved: SavedModel, weights: Mapping[str, NDArray]) -> Network:
    """Return a saved model's network in float32, as training continues from it.

    Args:
        saved: The model directory's content.
        weights: The result of `saved.load_weights()`.

    Raises:
        StylebreakError: The manifest describes another network than the weights.
    """
    with _report_mismatch():
        network = Network(saved.manifest.recipe, saved.manifest.encoder_config)
        network.encoder.load_state_dict(load_state(weights, "encoder"))
        network.head.load_state_dict(load_state(weights, "head"))
    return network


@contextmanager
def _report_mismatch() -> Iterator[None]:
    try:
        yield
    except (StylebreakError, MemoryError, ImportError):
        raise
    except Exception as error:  # transformers raises errors of any type for a bad configuration
        raise build_mismatch_error("recipe or encoder_config", error) from error


def _require_same_outputs(
    saved: SavedModel, weights: Mapping[str, NDArray], backend: Backend
) -> None:
    """The graphs are the reference for settings that leave no trace in the tensors' shapes."""
    reference = OnnxBackend(saved, weights)
    inputs = saved.build_featurizer(weights)(_PROBE_SEGMENTS, None)
    embeddings = reference.encode(inputs.encoder_inputs)
    window = inputs._replace(embeddings=embeddings)
    logits = reference.classify([window])[0].boundaries
    with _report_mismatch():
        outputs = {
            "recipe.encoder or encoder_config": (backend.encode(inputs.encoder_inputs), embeddings),
            "recipe.head": (backend.classify([window])[0].boundaries, logits),
        }
        for fields, (actual, expected) in outputs.items():
            error = np.linalg.norm(actual - expected) / (np.linalg.norm(expected) + 1e-2)
            if not error <= _MAX_PROBE_ERROR:
                cause = f"torch's output differs from the ONNX graph's by {error:.0%}"
                raise build_mismatch_error(fields, cause)


def get_torch_device(name: str) -> torch.device:
    """Return the device `name`, and limit torch's threads to the container's CPU quota.

    Raises:
        StylebreakError: The device does not exist.
    """
    torch.set_num_threads(min(torch.get_num_threads(), joblib.cpu_count()))
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = describe_error(error)[:200]
        raise StylebreakError(f"cannot use the device {name}: {cause}") from error


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class TorchBackend:
    worker_count: int | None = 1

    def __init__(self, network: Network, device: torch.device, use_bf16: bool = False) -> None:
        self.network, self.device, self.use_bf16 = network.to(device), device, use_bf16
        self.batch_size = 8 if device.type == "cpu" else 64

    @classmethod
    def from_saved(
        cls, saved: SavedModel, weights: Mapping[str, NDArray], device: str
    ) -> "TorchBackend":
        """Return a backend that predicts with a saved model, rounding as ONNX Runtime does.

        Args:
            saved: The model directory's content.
            weights: The result of `saved.load_weights()`.
            device: A torch device, such as `cuda:1` or `cpu:0`.

        Raises:
            StylebreakError: The device does not exist, or the manifest describes another network
                than the stored weights and graphs.
        """
        network = restore_network(saved, weights)
        install_integer_layers(network.encoder, _select_tensors(weights, "encoder"))
        torch_device = get_torch_device(device)
        _require_same_outputs(saved, weights, cls(network, torch.device("cpu")))
        return cls(network, torch_device)

    @contextmanager
    def _enter_inference_mode(self) -> Iterator[None]:
        self.network.eval()
        autocast = torch.autocast(self.device.type, torch.bfloat16, enabled=self.use_bf16)
        # By default, cuDNN's convolutions keep only 10 bits of a float32's mantissa.
        cudnn_flags = torch.backends.cudnn.flags(enabled=True, allow_tf32=self.use_bf16)
        with torch.no_grad(), autocast, cudnn_flags:
            yield

    def encode(self, encoder_inputs: Sequence[Arrays]) -> NDArray:
        with self._enter_inference_mode():
            return self.network.encode(self.network.encoder.collate(encoder_inputs)).cpu().numpy()

    def classify(self, windows: Sequence[Inputs]) -> list[WindowLogits]:
        with self._enter_inference_mode():
            outputs = self.network(self.network.collate(windows))
        boundaries, pairs, window_logits = (output.cpu().numpy() for output in outputs)
        sizes = [len(window.features["mask"]) for window in windows]
        return [
            WindowLogits(boundaries[i, : size - 1], pairs[i, :size, :size], window_logits[i])
            for i, size in enumerate(sizes)
        ]
