"""PAN's macro F1 and its parts, pooled over all boundaries."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stylebreak.config.scores import Scores

_RESAMPLE_COUNT, _RESAMPLES_PER_DRAW = 2000, 100


def count_confusion(truth: ArrayLike, prediction: ArrayLike, label_count: int = 2) -> NDArray:
    """Count a confusion matrix.

    Args:
        truth: The true labels, from 0.
        prediction: As many predicted labels.
        label_count: One more than the largest label.

    Returns:
        [true label, predicted label]: counts.
    """
    cells = label_count * np.asarray(truth, int) + np.asarray(prediction, int)
    return np.bincount(cells, minlength=label_count**2).reshape(label_count, label_count)


def compute_label_scores(counts: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Compute precision, recall and F1, each [..., labels], from [..., labels, labels] counts."""
    correct, true, predicted = counts.diagonal(0, -2, -1), counts.sum(-1), counts.sum(-2)
    return (
        correct / predicted.clip(1),
        correct / true.clip(1),
        2 * correct / (true + predicted).clip(1),
    )


def _average_labels(values: NDArray, counts: NDArray) -> NDArray:
    """Average over the labels that occur, as scikit-learn does, which PAN's evaluator calls."""
    return values.sum(-1) / (counts.sum(-1) + counts.sum(-2) > 0).sum(-1).clip(1)


def compute_macro_f1(counts: NDArray) -> NDArray:
    """Compute macro F1, [...], from [..., labels, labels] counts."""
    return _average_labels(compute_label_scores(counts)[2], counts)


def bootstrap_f1(counts: NDArray) -> NDArray:
    """Compute macro F1 on seeded resamples of the documents. All runs get the same resamples.

    Args:
        counts: [documents, runs, 2, 2].

    Returns:
        [resamples, runs].
    """
    # Documents with equal counts are interchangeable, so a resample is one multinomial draw.
    unique, frequencies = np.unique(counts.reshape(len(counts), -1), axis=0, return_counts=True)
    generator, unique = np.random.default_rng(0), unique.astype(float)  # [unique, runs * 4]
    totals = [
        generator.multinomial(len(counts), frequencies / len(counts), _RESAMPLES_PER_DRAW) @ unique
        for _ in range(_RESAMPLE_COUNT // _RESAMPLES_PER_DRAW)
    ]
    return compute_macro_f1(np.concatenate(totals).reshape(_RESAMPLE_COUNT, *counts.shape[1:]))


def compute_interval(resampled: NDArray) -> tuple[float, float]:
    """Compute the 95% percentile interval of a statistic from its `resampled` values."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)


def score(documents: Iterable[tuple[ArrayLike, ArrayLike]]) -> Scores:
    """Score `documents`, each a pair of true and predicted labels."""
    return score_counts(np.stack([count_confusion(*labels) for labels in documents]))


def score_counts(counts: NDArray) -> Scores:
    """Score documents from their confusion matrices, `counts` [documents, 2, 2]."""
    total = counts.sum(0)  # [2, 2]
    low, high = compute_interval(bootstrap_f1(counts[:, None]))
    precision, recall, _ = compute_label_scores(total)
    unchanged = counts[(counts[:, 1].sum(1) == 0) & (counts.sum((1, 2)) > 0)]
    return Scores(
        documents=len(counts),
        boundaries=int(total.sum()),
        f1=float(compute_macro_f1(total)),
        f1_low=low,
        f1_high=high,
        precision=float(_average_labels(precision, total)),
        recall=float(_average_labels(recall, total)),
        change_precision=float(precision[1]),
        change_recall=float(recall[1]),
        false_alarms=float((unchanged[:, 0, 1] > 0).mean()) if len(unchanged) else None,
    )
