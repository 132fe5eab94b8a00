"""The CPU path: the exported graphs on ONNX Runtime."""

import os
from collections.abc import Callable, Mapping, Sequence

# ONNX Runtime reads this on import. Otherwise it writes telemetry under the home directory.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    NoSuchFile,
    RuntimeException,
)

from stylebreak.backends.base import WindowLogits
from stylebreak.features.inputs import Arrays, Inputs
from stylebreak.models.memory_cache import MemoryCache
from stylebreak.persistence.directory import GRAPHS, SavedModel, build_mismatch_error

_CACHE_BYTES = 2**24
Graph = Callable[[Mapping[str, NDArray]], Sequence[NDArray]]


def _has_vnni() -> bool:
    """Return whether the processor has AVX-512's instructions for 8-bit dot products."""
    extensions = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return "AVX512_ICL" in extensions.get("found", [])


class _Session:
    def __init__(
        self, graph: bytes, weights: Mapping[str, NDArray], aliases: Mapping[str, str]
    ) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # one call per core is faster than all cores per call
        options.enable_mem_pattern = False  # shapes differ from call to call
        options.log_severity_level = 4  # an error is raised, and need not be printed too
        if not _has_vnni():  # signed products would saturate; the exact ones take twice as long
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._weights = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in weights.values()]
        options.add_external_initializers(list(weights), self._weights)
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        names = [argument.name for argument in self._session.get_inputs()]
        self._input_keys = {name: aliases.get(name, name) for name in names}

    def __call__(self, arrays: Mapping[str, NDArray]) -> list[NDArray]:
        feed = {name: arrays[key] for name, key in self._input_keys.items()}
        try:
            return self._session.run(None, feed)
        except InvalidArgument as error:  # an input's shape
            raise build_mismatch_error("recipe", error) from error


def _memoize_graph(graph: Graph) -> Graph:
    """Cache a graph whose inputs are one text's int64 arrays, because boilerplate recurs."""
    cache = MemoryCache(_CACHE_BYTES)

    def run_graph(arrays: Mapping[str, NDArray]) -> Sequence[NDArray]:
        sizes = [len(array) for array in arrays.values()]
        key = np.concatenate([sizes, *arrays.values()]).tobytes()
        if (outputs := cache.get(key)) is None:
            cache.put(key, outputs := graph(arrays))
        return outputs

    return run_graph


class OnnxBackend:
    worker_count: int | None = None
    batch_size = 1
    """Integer products take their scale from the whole input, so texts never share a call."""

    def __init__(self, saved: SavedModel, weights: Mapping[str, NDArray]) -> None:
        """Start a session for each graph.

        Args:
            saved: The model directory's content.
            weights: The result of `saved.load_weights()`.

        Raises:
            StylebreakError: A graph needs other tensors than the manifest lists.
        """
        onnxruntime.disable_telemetry_events()
        manifest, aliases = saved.manifest, saved.manifest.graph_aliases
        self._graphs: dict[str, Graph] = {}
        for graph_name, tensor_names in manifest.graph_weights.items():
            graph = saved.files[GRAPHS[graph_name]]
            tensors = {n: weights[manifest.get_tensor_name(graph_name, n)] for n in tensor_names}
            try:
                self._graphs[graph_name] = _Session(graph, tensors, aliases)
            except (Fail, InvalidArgument, NoSuchFile, RuntimeException) as error:
                raise build_mismatch_error(f"graph_weights.{graph_name}", error) from error
        text_graph = "encoder" if manifest.recipe.encoder.embeds_one_text else "trunk"
        if text_graph in self._graphs:
            self._graphs[text_graph] = _memoize_graph(self._graphs[text_graph])

    def encode(self, encoder_inputs: Sequence[Arrays]) -> NDArray:
        encoder = self._graphs["encoder"]
        return np.concatenate([encoder(self._run_trunk(arrays))[0] for arrays in encoder_inputs])

    def _run_trunk(self, arrays: Arrays) -> Arrays:
        """Add the trunk's output for each segment of a token window, if there is a trunk."""
        if "trunk" not in self._graphs:
            return arrays
        segments = np.split(arrays["ids"], np.flatnonzero(arrays["position"] == 0)[1:])
        outputs = [self._graphs["trunk"]({"ids": ids}) for ids in segments]
        states, embeddings = map(np.concatenate, zip(*outputs, strict=True))
        embeddings = embeddings[arrays["output_segments"] - 1]
        return {**arrays, "states": states, "sentence_embeddings": embeddings}

    def classify(self, windows: Sequence[Inputs]) -> list[WindowLogits]:
        results = []
        for window in windows:
            arrays = {"embeddings": np.asarray(window.embeddings), **window.features}
            outputs = self._graphs["head"]({key: array[None] for key, array in arrays.items()})
            results.append(WindowLogits(*(output[0] for output in outputs)))
        return results
