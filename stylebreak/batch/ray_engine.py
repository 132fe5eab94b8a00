"""An engine on Ray Data. Only this process reads and writes files."""

import json
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

# Ray reads these as it is imported. Without the second it listens on every interface.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
if not os.environ.get("RAY_ADDRESS") or os.environ["RAY_ADDRESS"] == "local":
    os.environ.update(RAY_ADDRESS="local", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import joblib
import ray.data
from numpy.typing import NDArray

from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.batch.engine import LocalEngine, Solution, SolutionSettings
from stylebreak.errors import StylebreakError, describe_error
from stylebreak.persistence.directory import SavedModel
from stylebreak.pipeline.model import Model

_CHARACTERS_PER_CHUNK, _CHARACTERS_PER_TASK = 50_000_000, 100_000


class RayEngine:
    """See `Engine`. Ray runs a task again if its worker dies.

    Args:
        saved: The model, which is sent to the workers.

    Raises:
        StylebreakError: If the cluster at RAY_ADDRESS cannot be joined.
    """

    backend_name = OnnxBackend.__name__

    def __init__(self, saved: SavedModel) -> None:
        if not ray.is_initialized():
            _connect_cluster(os.environ["RAY_ADDRESS"])
        self.manifest = saved.manifest
        self._saved = ray.put(saved)

    def predict_solutions(
        self, documents: Iterable[Sequence[str]], settings: SolutionSettings
    ) -> Iterator[Solution]:
        predict_batch = partial(_predict_batch, saved=self._saved, settings=settings)
        for texts in _split_into_chunks(map(json.dumps, documents)):
            task_count = math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TASK)
            dataset = ray.data.from_items(texts, override_num_blocks=task_count)
            try:
                for row in dataset.map_batches(predict_batch).iter_rows():
                    yield json.loads(row["solution"])
            except ray.exceptions.RayError as error:
                raise StylebreakError(f"Ray failed: {describe_error(error)[-300:]}") from error


def _connect_cluster(address: str) -> None:
    local_options = {"num_cpus": joblib.cpu_count(), "include_dashboard": False}
    options = local_options if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError) as error:
        raise StylebreakError(f"cannot join Ray at {address}: {describe_error(error)}") from error
    logging.getLogger("ray.data").disabled = True
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True


def _split_into_chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    """Bound the text that this process holds in memory."""
    chunk: list[str] = []
    size = 0
    for text in texts:
        chunk.append(text)
        if (size := size + len(text)) > _CHARACTERS_PER_CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@lru_cache(1)
def _load_engine(saved: ray.ObjectRef) -> LocalEngine:
    model = Model(ray.get(saved), "cpu")
    model.predictor.worker_count = 1  # Ray gives a task one core
    return LocalEngine(model)


def _predict_batch(
    batch: dict[str, NDArray], saved: ray.ObjectRef, settings: SolutionSettings
) -> dict[str, list[str]]:
    solutions = _load_engine(saved).predict_solutions(map(json.loads, batch["item"]), settings)
    return {"solution": list(map(json.dumps, solutions))}
