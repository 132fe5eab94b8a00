"""How the parts of one document resemble each other."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stylebreak.pipeline.decoder import PrefixSums
from stylebreak.pipeline.decoding import AuthorEvidence
from stylebreak.pipeline.embeddings import extract_author_embeddings

_MIN_PART_LENGTH = 250
"""In characters. A shorter part has too little style to be typical or atypical."""
_MAX_PART_COUNT = 400


def group_segments(lengths: NDArray, max_count: int, min_length: int = 1) -> NDArray:
    """Group consecutive segments into parts of similar length.

    Args:
        lengths: The character count of each segment.
        max_count: The maximum number of parts.
        min_length: The fewest characters in a part, unless there is only one.

    Returns:
        The first segment of each part, then the segment count.
    """
    target = max(lengths.sum() / max_count, min_length)
    edges, length = [0], 0
    for index, segment_length in enumerate(lengths.tolist(), 1):
        length += segment_length
        if length >= target:
            edges.append(index)
            length = 0
    return np.array([*(edges[:-1] or [0]), len(lengths)])


def _score_outliers(evidence: AuthorEvidence, edges: NDArray) -> NDArray:
    """Return [parts]: a logit that each part's author differs from that of the rest."""
    if evidence.decoder:
        sums = PrefixSums(evidence.embeddings, evidence.lengths)
        parts = sums.sum_ranges(edges[:-1], edges[1:])
        return evidence.decoder.score_passages(parts, sums.sum_complement(parts))
    totals, counts = np.zeros((2, len(edges) - 1))
    for segment_indices, logits in evidence.pairs:
        owners = np.searchsorted(edges, segment_indices, side="right") - 1
        is_other = owners[:, None] != owners
        np.add.at(totals, owners, (logits * is_other).sum(1))
        np.add.at(counts, owners, is_other.sum(1))
    return totals / counts.clip(1)


def find_atypical_parts(evidence: AuthorEvidence, count: int) -> list[tuple[range, float]]:
    """Return the segments and the score of the parts least like the rest, highest score first.

    At most `count` parts are returned, and at most a third of the document's parts.
    """
    edges = group_segments(evidence.lengths, _MAX_PART_COUNT, _MIN_PART_LENGTH)
    scores = _score_outliers(evidence, edges)
    order = np.argsort(-scores, kind="stable")[: min(count, len(scores) // 3)]
    return [(range(*edges[index : index + 2].tolist()), float(scores[index])) for index in order]


def find_typical_parts(evidence: AuthorEvidence, segments: Sequence[int], count: int) -> list[int]:
    """Return the longest segment of each of the `count` parts of `segments` nearest their mean."""
    indices = np.array(segments)
    edges = group_segments(evidence.lengths[indices], len(indices), _MIN_PART_LENGTH)
    vectors = np.add.reduceat(evidence.embeddings[indices], edges[:-1])  # [parts, width]
    similarities = vectors @ vectors.sum(0) / (np.linalg.norm(vectors, axis=1) + 1e-9)
    order = np.argsort(-similarities, kind="stable")[:count]
    parts = (indices[edges[index] : edges[index + 1]] for index in order)
    return [int(part[evidence.lengths[part].argmax()]) for part in parts]


def compare_windows(evidence: AuthorEvidence, max_count: int) -> tuple[list[range], NDArray]:
    """Divide a document into windows, and compare every pair. `evidence` must have a decoder.

    Returns:
        The segments of each window, and [windows, windows] cosines of their style embeddings,
        after the document's mean embedding is subtracted.
    """
    assert evidence.decoder is not None
    edges = group_segments(evidence.lengths, max_count, _MIN_PART_LENGTH)
    windows = PrefixSums(evidence.embeddings, evidence.lengths).sum_ranges(edges[:-1], edges[1:])
    embeddings = extract_author_embeddings(windows.vectors, evidence.decoder.vector_widths)
    embeddings -= embeddings.mean(0)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9
    spans = [range(start, stop) for start, stop in pairwise(edges.tolist())]
    return spans, embeddings @ embeddings.T
