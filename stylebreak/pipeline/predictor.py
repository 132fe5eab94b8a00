"""Streams documents through a network: split into windows, run on every core, joined again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, tee
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from stylebreak.backends.base import Backend, WindowLogits
from stylebreak.config.recipe import Recipe
from stylebreak.features.inputs import Featurize, Inputs
from stylebreak.features.typography import normalize_typography
from stylebreak.features.windows import Window, plan_segment_windows

T = TypeVar("T")
U = TypeVar("U")
PairLogits = tuple[NDArray, NDArray]
"""The indices of some segments, and [segments, segments] logits that their authors differ."""
_TASKS_PER_WORKER = 8


class DocumentLogits(NamedTuple):
    """The network's output for a whole document."""

    boundaries: NDArray  # [segments - 1]
    windows: NDArray  # [segments - 1]: the logit of the window that decided each boundary
    pairs: list[PairLogits]
    embeddings: NDArray | None  # [segments or pairs, width]
    lengths: NDArray  # [segments]: in characters, after normalising the typography


class _Task(NamedTuple):
    """One window. It takes its first `reused_count` embeddings from the previous window."""

    segments: Sequence[str]
    level: str | None
    reused_count: int
    previous_embeddings: "Future[NDArray] | None"
    embeddings: "Future[NDArray]"


def map_ahead(function: Callable[[T], U], items: Iterable[T], worker_count: int) -> Iterator[U]:
    """Apply `function` on threads, in order, with a bounded number of pending items."""
    pool = ThreadPoolExecutor(worker_count)
    pending: deque[Future[U]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _TASKS_PER_WORKER * worker_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class Predictor:
    def __init__(self, featurize: Featurize, backend: Backend, recipe: Recipe) -> None:
        self.featurize, self.backend, self.encoder = featurize, backend, recipe.encoder
        self.window_size = recipe.head.window_size
        self.worker_count = backend.worker_count or joblib.cpu_count()  # the container's quota
        self._blas_pools = ThreadpoolController().select(user_api="blas")

    def __call__(
        self, documents: Iterable[tuple[Sequence[str], str | None]], keep_embeddings: bool = False
    ) -> Iterator[DocumentLogits]:
        """Yield the logits of each document, in order.

        Args:
            documents: The segments of each document, and its level if that is known.
            keep_embeddings: Whether the result holds embeddings, lengths and pair logits.
        """
        to_run, to_join = tee(
            (segments, level, plan_segment_windows(len(segments), self.window_size))
            for segments, level in documents
        )
        tasks = (task for document in to_run for task in self._plan_tasks(*document))
        batches = iter(lambda: list(islice(tasks, self.backend.batch_size)), [])
        with self._blas_pools.limit(limits=1):
            finished = map_ahead(self._run_tasks, batches, self.worker_count)
            results = (result for batch in finished for result in batch)
            for segments, _, windows in to_join:
                yield _join_windows(segments, windows, results, keep_embeddings)

    def _plan_tasks(
        self, segments: Sequence[str], level: str | None, windows: Sequence[Window]
    ) -> Iterator[_Task]:
        previous, previous_stop = None, 0
        for window in windows:
            reused_count = 0
            if previous and not self.encoder.is_contextual:
                reused_count = previous_stop - window.start - self.encoder.reads_pairs
            task = _Task(
                segments[window.start : window.stop], level, reused_count, previous, Future()
            )
            yield task
            previous, previous_stop = task.embeddings, window.stop

    def _run_tasks(self, batch: list[_Task]) -> list[tuple[WindowLogits, NDArray]]:
        tasks = [task for task in batch if len(task.segments) > 1]
        try:
            windows = self._embed_windows(tasks) if tasks else []
        except BaseException as error:  # the next window waits for these futures
            for task in tasks:
                if not task.embeddings.done():
                    task.embeddings.set_exception(error)
            raise
        logits = iter(self.backend.classify(windows) if windows else [])
        empty = WindowLogits(np.zeros(0), np.zeros((1, 1)), 0), np.zeros((0, 0), np.float32)
        return [
            (next(logits), task.embeddings.result()) if len(task.segments) > 1 else empty
            for task in batch
        ]

    def _embed_windows(self, tasks: Sequence[_Task]) -> list[Inputs]:
        windows = [self.featurize(task.segments, task.level, task.reused_count) for task in tasks]
        new_embeddings = [window.embeddings for window in windows if window.embeddings is not None]
        if not new_embeddings:
            counts = [len(t.segments) - t.reused_count - self.encoder.reads_pairs for t in tasks]
            inputs = [arguments for window in windows for arguments in window.encoder_inputs]
            new_embeddings = np.split(self.backend.encode(inputs), np.cumsum(counts)[:-1])
        for task, embeddings in zip(tasks, new_embeddings, strict=True):
            if task.previous_embeddings and task.reused_count:
                reused = task.previous_embeddings.result()[-task.reused_count :]
                embeddings = np.concatenate([reused, embeddings])
            task.embeddings.set_result(embeddings)
        return [
            Inputs([], window.features, task.embeddings.result())
            for task, window in zip(tasks, windows, strict=True)
        ]


def _join_windows(
    segments: Sequence[str],
    windows: Sequence[Window],
    results: Iterator[tuple[WindowLogits, NDArray]],
    keep_embeddings: bool,
) -> DocumentLogits:
    """Consume one of `results` for each of `windows`."""
    boundaries, window_logits, pairs, embeddings = [], [], [], []
    for (start, first, last, stop), result in zip(windows, results, strict=False):
        logits, window_embeddings = result
        owned = slice(first - start, last - start)
        boundaries.append(logits.boundaries[owned])
        window_logits.append(np.full_like(boundaries[-1], logits.window))
        if keep_embeddings:
            pairs.append((np.arange(start, stop), logits.pairs))
            embeddings.append(window_embeddings[owned])
    return DocumentLogits(
        np.concatenate(boundaries),
        np.concatenate(window_logits),
        pairs,
        np.concatenate(embeddings) if keep_embeddings else None,
        np.array([len(normalize_typography(s)) for s in segments] if keep_embeddings else []),
    )
