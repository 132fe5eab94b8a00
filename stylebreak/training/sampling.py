"""Training examples: documents, or pairs of segments as documents of two segments."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from stylebreak.config.recipe import Recipe
from stylebreak.datasets.labelled import LabelledDocument

UNKNOWN, SAME_AUTHOR, DIFFERENT_AUTHORS = range(3)
"""The labels of a pair of segments. Padding is UNKNOWN."""
_ROWS_PER_CHUNK = 256
"""A long document's matrix of pair labels is built in chunks, to limit its size."""


def build_pair_labels(document: LabelledDocument, span: slice) -> NDArray:
    """Return [segments, segments]: the label of each pair of `document.segments[span]`."""
    run_indices = np.cumsum([0, *document.changes])  # [segments]
    if document.authors is not None:
        authors = np.array(document.authors)
    elif document.author_count == 2:
        authors = run_indices % 2
    else:
        authors = run_indices
    run_count = run_indices[-1] + 1
    are_authors_known = document.authors is not None or document.author_count in (2, run_count)
    run_indices, authors = run_indices[span], authors[span]
    run_distances = abs(run_indices[:, None] - run_indices)
    labels = np.where(authors[:, None] == authors, SAME_AUTHOR, DIFFERENT_AUTHORS)
    labels = np.where(run_distances > 1, labels * are_authors_known, SAME_AUTHOR + run_distances)
    np.fill_diagonal(labels, UNKNOWN)
    return labels


def draw_examples(
    documents: Sequence[LabelledDocument], recipe: Recipe, rng: Generator
) -> list[LabelledDocument]:
    """Sample the examples of one epoch.

    Args:
        documents: The training documents.
        recipe: Gives `training.examples`, `swap` and `balance`.
        rng: The source of randomness.

    Returns:
        The examples, which are not shuffled.
    """
    settings = recipe.training
    examples = list(documents)
    if settings.examples != "documents":
        examples = [pair for document in documents for pair in list_known_pairs(document, 1, 1)]
    if settings.examples == "derived":
        max_distance = recipe.head.window_size - 1
        distant_pairs = [
            pair for source in documents for pair in list_known_pairs(source, 2, max_distance)
        ]
        examples += _sample_in_proportion(distant_pairs, examples, rng)
    if settings.swap:
        examples += [_reverse_document(example) for example in examples]
    if settings.balance:
        labels = np.array([example.changes[0] for example in examples])
        weights = 1 / np.bincount(labels)[labels]
        indices = rng.choice(len(examples), len(examples), p=weights / weights.sum())
        examples = [examples[index] for index in indices]
    return examples


def list_known_pairs(
    document: LabelledDocument, min_distance: int, max_distance: int
) -> Iterator[LabelledDocument]:
    """Yield each pair whose distance is within the bounds and whose label is known."""
    for start in range(0, len(document.segments), _ROWS_PER_CHUNK):
        span = slice(start, start + _ROWS_PER_CHUNK + max_distance)
        labels = np.tril(
            np.triu(build_pair_labels(document, span)[:_ROWS_PER_CHUNK], min_distance), max_distance
        )
        for first, second in zip(*labels.nonzero(), strict=True):
            segments = [document.segments[start + first], document.segments[start + second]]
            change = int(labels[first, second] == DIFFERENT_AUTHORS)
            yield LabelledDocument(segments, [change], document.level)


def _sample_in_proportion(
    distant_pairs: Sequence[LabelledDocument],
    adjacent_pairs: Sequence[LabelledDocument],
    rng: Generator,
) -> list[LabelledDocument]:
    """Return the largest sample of distant pairs with the adjacent pairs' fraction of changes.

    Distant pairs mostly differ in author, so using all would shift the optimal threshold from 0.5.
    """
    class_counts = np.bincount([pair.changes[0] for pair in adjacent_pairs])
    groups = {
        label: [pair for pair in distant_pairs if pair.changes[0] == label]
        for label in class_counts.nonzero()[0]
    }
    scale = min(len(group) / class_counts[label] for label, group in groups.items())
    return [
        group[index]
        for label, group in groups.items()
        for index in rng.permutation(len(group))[: round(scale * class_counts[label])]
    ]


def _reverse_document(document: LabelledDocument) -> LabelledDocument:
    authors = document.authors and document.authors[::-1]
    segments, changes = document.segments[::-1], document.changes[::-1]
    return LabelledDocument(segments, changes, document.level, document.author_count, authors)
