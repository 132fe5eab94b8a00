"""Grouping a document's passages by author."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stylebreak.pipeline.decoder import Passages, PrefixSums
from stylebreak.pipeline.decoding import AuthorEvidence, Prediction

_EXCERPT_SIZE, _EXCERPT_ROUNDS = 4, 3
_MAX_ANCHORS = 400
"""Only the longest passages are clustered. The rest join a cluster, which keeps time linear."""
_ADJACENCY_COST = 1e9
_LOGIT_OFFSET = 100.0
"""Makes distances positive, as SciPy requires."""


def sample_excerpt_windows(is_delimiter: NDArray, window_size: int) -> list[NDArray]:
    """Return windows of excerpts from all over a long document, as arrays of segment indices.

    Args:
        is_delimiter: For each boundary, whether an excerpt must not cross it.
        window_size: The maximum number of segments in a window.
    """
    segment_count = len(is_delimiter) + 1
    if segment_count <= window_size:
        return []
    regular = range(0, segment_count, window_size)
    edges = np.unique([*(np.flatnonzero(is_delimiter) + 1), *regular, segment_count])
    rng, windows = np.random.default_rng(0), []
    for _ in range(_EXCERPT_ROUNDS):
        excerpts = []
        for start, stop in pairwise(edges):
            first = rng.integers(start, max(stop - _EXCERPT_SIZE, start) + 1)
            excerpts.append(np.arange(first, min(first + _EXCERPT_SIZE, stop)))
        window_count = -(-len(excerpts) // (window_size // _EXCERPT_SIZE))
        for chosen in np.array_split(rng.permutation(len(excerpts)), window_count):
            windows.append(np.concatenate([excerpts[index] for index in sorted(chosen)]))
    return [window for window in windows if len(window) > 1]


def _score_against_anchors(edges: NDArray, anchors: NDArray, evidence: AuthorEvidence) -> NDArray:
    """Return [passages, anchors] logits that the authors differ; 0 where nothing is known.

    The mean logit of the head's pairs counts as much as the decoder's score, where both exist.
    """
    passage_count = len(edges) - 1
    totals, counts = np.zeros((2, passage_count, len(anchors) + 1), np.float32)
    columns = np.full(passage_count, -1)  # the extra last column collects the other passages
    columns[anchors] = np.arange(len(anchors))
    for segment_indices, logits in evidence.pairs:
        owners = np.searchsorted(edges, segment_indices, side="right") - 1
        passages, firsts, sizes = np.unique(owners, return_index=True, return_counts=True)
        cells = np.ix_(passages, columns[passages])
        totals[cells] += np.add.reduceat(np.add.reduceat(logits, firsts, 0), firsts, 1)
        counts[cells] += np.outer(sizes, sizes)
    scores, is_compared = totals[:, :-1] / counts[:, :-1].clip(1), counts[:, :-1] > 0
    if evidence.decoder:
        sums = PrefixSums(evidence.embeddings, evidence.lengths).sum_ranges(edges[:-1], edges[1:])
        anchor_sums = Passages(sums.vectors[anchors], sums.lengths[anchors])
        for start in range(0, passage_count, _MAX_ANCHORS):
            rows = slice(start, start + _MAX_ANCHORS)
            chunk = Passages(sums.vectors[rows, None], sums.lengths[rows, None])
            scores[rows] += evidence.decoder.score_passages(chunk, anchor_sums)
        scores /= 1 + is_compared
    return scores


def cluster_passages(
    edges: Sequence[int], evidence: AuthorEvidence | None, author_count: int | None = None
) -> list[int]:
    """Return an author for each passage, numbered from 0 in order of appearance.

    Clusters merge by average linkage while the mean logit is negative. Adjacent passages merge
    only if that is necessary to reach `author_count`.

    Args:
        edges: The first segment of each passage, then the segment count.
        evidence: Without it, and without `author_count`, every passage gets a new author.
        author_count: The number of clusters, if it is known.
    """
    passage_count = len(edges) - 1
    if author_count == 1:
        return [0] * passage_count
    if passage_count <= (author_count or 2) or not (evidence or author_count):
        return list(range(passage_count))
    from scipy.cluster.hierarchy import cut_tree, linkage  # a slow import

    anchor_count = max(_MAX_ANCHORS, author_count or 0)
    anchors = np.sort(np.argsort(-np.diff(edges), kind="stable")[:anchor_count])
    scores = np.zeros((passage_count, len(anchors)))
    if evidence:
        scores = _score_against_anchors(np.array(edges), anchors, evidence).clip(-30, 30)
    is_adjacent = abs(anchors[:, None] - anchors) == 1
    distances = scores[anchors] + _LOGIT_OFFSET + _ADJACENCY_COST * is_adjacent
    tree = linkage(distances[np.triu_indices(len(anchors), 1)], "average")
    merge_count = (tree[:, 2] < _LOGIT_OFFSET).sum()
    labels = np.full(passage_count, -1)
    labels[anchors] = cut_tree(tree, author_count or len(anchors) - merge_count)[:, 0]
    _assign_remaining(labels, anchors, scores, allow_new=author_count is None)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels.tolist()]


def _assign_remaining(labels: NDArray, anchors: NDArray, scores: NDArray, allow_new: bool) -> None:
    """Replace each -1 in `labels` by the nearest cluster that no adjacent passage belongs to."""
    members = labels[anchors, None] == np.arange(labels.max() + 1)  # [anchors, clusters]
    for index in np.flatnonzero(labels < 0):
        costs = scores[index] @ members / members.sum(0)
        adjacent = labels[max(index - 1, 0) : index + 2]
        costs += _ADJACENCY_COST * np.isin(np.arange(len(costs)), adjacent)
        is_new = allow_new and costs.min() > _ADJACENCY_COST / 2
        labels[index] = len(labels) + index if is_new else costs.argmin()


def assign_authors(prediction: Prediction, changes: Sequence[int]) -> list[int]:
    """Return the author of each segment, numbered from 0, given a label for each boundary."""
    edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(changes) + 1]
    return np.repeat(cluster_passages(edges, prediction.evidence), np.diff(edges)).tolist()
