"""Scores of a model on ordinary text, with default settings.

    python benchmarks/prose.py DATA... [--model NAME] [--cache DIRECTORY]

Each DATA holds a directory of labelled problems for each genre or level.
"""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import cyclopts
import numpy as np
from numpy.typing import ArrayLike, NDArray

from stylebreak.datasets.labelled import LabelledDocument, read_labelled
from stylebreak.datasets.pan import find_problem_directories
from stylebreak.metrics.scores import score
from stylebreak.persistence.catalog import find_model
from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.clustering import assign_authors
from stylebreak.pipeline.decoding import Prediction
from stylebreak.pipeline.model import Model
from stylebreak.report.tables import format_table
from stylebreak.training.grouping import group_by

BIN_COUNT = 15
TOLERANCE = 2
"""The largest distance, in segments, between a marked change and the true one that it matches."""
COLUMNS = ("macro F1", "false positives", "recall ±2", "precision ±2", "B-cubed", "ungrouped")


def measure_calibration_error(probabilities: ArrayLike, labels: ArrayLike) -> float:
    """Return the expected calibration error, over bins of equal width."""
    probabilities = np.asarray(probabilities)
    bins = np.minimum((probabilities * BIN_COUNT).astype(int), BIN_COUNT - 1)
    return float(abs(np.bincount(bins, probabilities - np.asarray(labels))).sum() / len(bins))


def measure_bcubed_f1(true_authors: ArrayLike, predicted_authors: ArrayLike) -> float:
    true, predicted = (np.equal.outer(ids, ids) for ids in (true_authors, predicted_authors))
    shared = (true & predicted).sum(1)
    precision, recall = (shared / predicted.sum(1)).mean(), (shared / true.sum(1)).mean()
    return float(2 * precision * recall / (precision + recall))


def count_matches(true_changes: ArrayLike, marked_changes: ArrayLike) -> NDArray:
    """Return the numbers of one-to-one matches, of true changes and of marked changes."""
    true, marked = np.flatnonzero(true_changes), np.flatnonzero(marked_changes)
    unmatched = marked.tolist()
    for boundary in true:
        if near := [index for index in unmatched if abs(index - boundary) <= TOLERANCE]:
            unmatched.remove(near[0])
    return np.array([len(marked) - len(unmatched), len(true), len(marked)])


def score_genre(
    documents: Sequence[LabelledDocument], predictions: Sequence[Prediction], threshold: float
) -> tuple[list[float], NDArray]:
    """Return the values of COLUMNS (NaN where undefined), and the sum of `count_matches`."""
    answers = [(prediction.probabilities >= threshold).tolist() for prediction in predictions]
    pairs = [(d.changes, answer) for d, answer in zip(documents, answers, strict=True)]
    scores, matches = score(pairs), np.sum([count_matches(*pair) for pair in pairs], 0)
    grouping = [
        [
            measure_bcubed_f1(document.authors, authors)
            for authors in (assign_authors(prediction, answer), np.cumsum([0, *answer]))
        ]
        for document, prediction, answer in zip(documents, predictions, answers, strict=True)
        if document.authors
    ]
    rates = matches[0] / matches[1:].clip(1) if matches[1] else [np.nan] * 2
    bcubed = np.mean(grouping, 0) if grouping else [np.nan] * 2
    false_positives = np.nan if scores.false_alarms is None else scores.false_alarms
    return [scores.f1 if matches[1] else np.nan, false_positives, *rates, *bcubed], matches


def report_data(model: Model, data: Path) -> None:
    documents = read_labelled(find_problem_directories(data))
    rows, matches, predictions, ordered = {}, np.zeros(3), [], []
    for (level, genre), group in group_by(documents, attrgetter("level", "genre")).items():
        results = list(model.predict_documents((d.segments for d in group), level, True))
        threshold = model.manifest.get_threshold(level)
        rows[level or genre or data.name], genre_matches = score_genre(group, results, threshold)
        matches += genre_matches
        predictions += results
        ordered += group
    rows["mean"] = np.ma.masked_invalid(list(rows.values())).mean(0).filled(np.nan).tolist()
    cells = [[name, *(f"{value:.3f}" for value in row)] for name, row in rows.items()]
    print(format_table([[data.name, *COLUMNS], *cells]))
    recall, precision = matches[0] / matches[1:].clip(1)
    print(f"Pooled within {TOLERANCE} segments: recall {recall:.3f}, precision {precision:.3f}")
    error = measure_calibration_error(
        np.concatenate([prediction.probabilities for prediction in predictions]),
        np.concatenate([document.changes for document in ordered]),
    )
    print(f"Expected calibration error of boundaries: {error:.4f}")
    if model.decoder:
        error = measure_calibration_error(
            [prediction.document_probability or 0 for prediction in predictions],
            [any(document.changes) for document in ordered],
        )
        print(f"Expected calibration error of documents: {error:.4f}", flush=True)


def main(
    *data: Path, model: str = "general", device: str = "cpu", cache: Path | None = None
) -> None:
    running_model = Model(read_model(find_model(model)), device, cache)
    for directory in data:
        report_data(running_model, directory)


if __name__ == "__main__":
    cyclopts.run(main)
