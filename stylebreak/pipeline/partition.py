"""Splitting a document into passages, given the probability of a change at each boundary."""

from bisect import insort
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stylebreak.pipeline.decoding import AuthorEvidence

_MIN_SHARE_OF_EQUAL_PART = 0.25
"""A split below the threshold leaves each side this fraction of segments / authors, if it can."""


def partition_document(
    probabilities: NDArray,
    threshold: float,
    min_passage: int = 1,
    author_count: int | None = None,
    evidence: AuthorEvidence | None = None,
) -> list[int]:
    """Return the first segment of each passage, then the segment count.

    Boundaries that reach `threshold` are taken in order of probability. If that gives fewer
    passages than `author_count`, binary segmentation adds the rest.

    Args:
        probabilities: Of a change at each boundary.
        threshold: The lowest probability of a change.
        min_passage: The fewest segments in a passage.
        author_count: The fewest passages.
        evidence: Its embeddings guide the binary segmentation.
    """
    segment_count, required_count = len(probabilities) + 1, author_count or 1
    edges = [0, segment_count]
    is_allowed = np.zeros(segment_count, bool)
    is_allowed[min_passage : max(segment_count - min_passage + 1, 0)] = True

    def add_edge(edge: int) -> bool:
        if not is_allowed[edge]:
            return False
        if len(edges) < required_count:  # the remaining passages must still fit
            capacity = (np.diff(sorted([*edges, edge])) // min_passage).sum()
            if capacity < required_count:
                return False
        insort(edges, edge)
        is_allowed[edge + 1 - min_passage : edge + min_passage] = False
        return True

    order = np.argsort(probabilities, kind="stable")[::-1]
    for boundary in order[: (probabilities >= threshold).sum()].tolist():
        add_edge(boundary + 1)
    preferred_size = _MIN_SHARE_OF_EQUAL_PART * segment_count / required_count
    scores: dict[tuple[int, int], NDArray] = {}
    marked_edges = set(edges)
    for _ in range(required_count + 1 - len(edges)):
        for span in set(pairwise(edges)) - scores.keys():
            scores[span] = _score_splits(*span, probabilities, preferred_size, evidence)
        ranking = np.argsort(-np.concatenate([scores[span] for span in pairwise(edges)]))
        any(map(add_edge, ranking.tolist()))
    for index, edge in enumerate(edges):  # an early split was chosen without the later ones
        if edge not in marked_edges:
            start, stop = edges[index - 1], edges[index + 1]
            span_scores = _score_splits(start, stop, probabilities, preferred_size, evidence)
            allowed_scores = span_scores[min_passage : stop - start - min_passage + 1]
            edges[index] = start + min_passage + int(allowed_scores.argmax())
    return edges


def _score_splits(
    start: int,
    stop: int,
    probabilities: NDArray,
    preferred_size: float,
    evidence: AuthorEvidence | None,
) -> NDArray:
    """Return a log score for a split before each of the segments `start:stop`."""
    left_sizes = np.arange(1, stop - start)
    right_sizes = left_sizes[::-1]
    balance = left_sizes * right_sizes / (stop - start)
    separation = np.ones(len(balance))
    if evidence:
        sums = evidence.embeddings[start:stop].cumsum(0)
        sides = sums[:-1], sums[-1] - sums[:-1]
        left, right = (side / (np.linalg.norm(side, axis=1)[:, None] + 1e-9) for side in sides)
        separation = ((left - right) ** 2).sum(1) + 1e-9
    # balance * separation is the variance between the two sides, up to a constant.
    scores = np.log(probabilities[start : stop - 1] + 1e-9) + 3 * np.log(balance * separation)
    scores -= 1e3 * (np.minimum(left_sizes, right_sizes) < preferred_size)
    return np.concatenate([[-np.inf], scores])
