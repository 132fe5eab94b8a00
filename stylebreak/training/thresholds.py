"""Choosing thresholds on the dev split."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from stylebreak.config.manifest import ANY_LEVEL
from stylebreak.config.training import TrainingSettings
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.metrics.scores import compute_macro_f1, count_confusion
from stylebreak.pipeline.decoder import sigmoid
from stylebreak.pipeline.predictor import Predictor
from stylebreak.training.grouping import group_by

LOGIT_THRESHOLDS = np.arange(-50, 51) / 10
_SMOOTHING_SIGMA = 4


class DevScore(NamedTuple):
    threshold: float
    f1: float
    loss: float


class DevLabels:
    """The labels of all boundaries of some documents, concatenated."""

    def __init__(self, documents: Sequence[LabelledDocument]) -> None:
        self.labels = np.concatenate([document.changes for document in documents])
        self.sizes = np.array([len(document.changes) for document in documents])
        genres = np.array([document.genre or "" for document in documents])
        self.genre_masks = [genres == genre for genre in np.unique(genres)]
        self._boundary_masks = [np.repeat(mask, self.sizes) for mask in self.genre_masks]

    def measure_f1(self, is_marked: NDArray) -> float:
        """Return the macro F1, averaged over the genres."""
        counts = [count_confusion(self.labels[m], is_marked[m]) for m in self._boundary_masks]
        return float(compute_macro_f1(np.stack(counts)).mean())


def find_peak(f1_curve: Sequence[float]) -> tuple[int, float]:
    """Return the index and the value of the peak of a curve over LOGIT_THRESHOLDS.

    The curve is smoothed, because the raw peak is mostly noise. A plateau gives a logit near 0.
    """
    smoothed = gaussian_filter1d(f1_curve, _SMOOTHING_SIGMA, mode="nearest")
    index = int(np.argmax(smoothed - 1e-3 * LOGIT_THRESHOLDS**2))
    return index, float(smoothed[index])


def get_probability_threshold(index: int) -> float:
    return round(float(sigmoid(LOGIT_THRESHOLDS[index])), 3)


def tune_threshold(
    predictor: Predictor,
    documents: Sequence[LabelledDocument],
    level: str | None,
    settings: TrainingSettings,
) -> DevScore:
    """Score the local logits at the best threshold, or at the fixed one of `settings`."""
    results = predictor((document.segments, level) for document in documents)
    logits, dev = np.concatenate([result.boundaries for result in results]), DevLabels(documents)
    loss = float(np.logaddexp(0, np.where(dev.labels, -logits, logits)).mean())
    if settings.threshold != "tuned":
        f1 = dev.measure_f1(sigmoid(logits) >= settings.threshold)
        return DevScore(settings.threshold, f1, loss)
    index, f1 = find_peak([dev.measure_f1(logits >= value) for value in LOGIT_THRESHOLDS])
    return DevScore(get_probability_threshold(index), f1, loss)


def tune_levels(
    predictor: Predictor, documents: Sequence[LabelledDocument], settings: TrainingSettings
) -> dict[str, DevScore]:
    """Apply `tune_threshold` to each level's documents."""
    return {
        level or ANY_LEVEL: tune_threshold(predictor, group, level, settings)
        for level, group in group_by(documents, attrgetter("level")).items()
    }
