"""Fitting the document decoder, its gate and its threshold on the dev split."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from stylebreak.config.manifest import Calibration, DocumentGate
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.pipeline.decoder import (
    Decoder,
    Layers,
    Passages,
    PrefixSums,
    describe_document,
    normalize_vectors,
    sigmoid,
)
from stylebreak.pipeline.predictor import DocumentLogits
from stylebreak.training.thresholds import (
    LOGIT_THRESHOLDS,
    DevLabels,
    find_peak,
    get_probability_threshold,
)

_MIN_EXAMPLES_FOR_HIDDEN_LAYER = 5000
_ENSEMBLE_SIZE = _FOLD_COUNT = 3
_MIN_PAIRS_PER_DOCUMENT = 12
_COVARIANCE_SHRINKAGE = 0.1
_OPEN_GATE = -20.0


def fit_layers(features: NDArray, labels: NDArray, hidden_width: int = 0) -> Layers:
    """Fit a classifier, with the standardisation of `features` folded into its first layer.

    Args:
        features: [examples, inputs].
        labels: [examples], 0 or 1.
        hidden_width: That of each member of an ensemble. With 0, or with few examples, the
            classifier is a logistic regression.
    """
    if len(np.unique(labels)) < 2:
        prior_logit = np.log((labels.sum() + 1) / (len(labels) - labels.sum() + 1))
        return [(np.zeros((features.shape[1], 1)), np.array([prior_logit]))]
    mean, std = features.mean(0), features.std(0) + 1e-3
    standardized = (features - mean) / std
    with warnings.catch_warnings(action="ignore"):  # the iteration limit is deliberate
        if hidden_width and len(labels) >= _MIN_EXAMPLES_FOR_HIDDEN_LAYER:
            options = {"alpha": 0.1, "batch_size": 512, "learning_rate_init": 2e-3, "max_iter": 15}
            members = [
                MLPClassifier((hidden_width,), random_state=seed, **options).fit(
                    standardized, labels
                )
                for seed in range(_ENSEMBLE_SIZE)
            ]
            weight = np.hstack([member.coefs_[0] for member in members])
            bias = np.hstack([member.intercepts_[0] for member in members])
            output_weight = np.vstack([member.coefs_[1] for member in members]) / len(members)
            output = [(output_weight, np.mean([member.intercepts_[1] for member in members], 0))]
        else:
            regression = LogisticRegression(C=0.3, max_iter=300).fit(standardized, labels)
            weight, bias, output = regression.coef_.T, regression.intercept_, []
    return [(weight / std[:, None], bias - mean / std @ weight), *output]


def _sample_passage_pairs(
    document: LabelledDocument, logits: DocumentLogits, rng: Generator
) -> tuple[NDArray, ...]:
    """Return the fields of two `Passages` that form pairs, and 1 where their authors differ."""
    assert document.authors is not None and logits.embeddings is not None
    size = len(document.segments)
    extra_cuts = rng.integers(size, size=rng.integers(1, 4) + size // 60)
    edges = np.unique([0, *(np.flatnonzero(document.changes) + 1), *extra_cuts, size])
    first, second = np.triu_indices(len(edges) - 1, 1)
    chosen = rng.permutation(len(first))[: _MIN_PAIRS_PER_DOCUMENT + size // 5]
    sums = PrefixSums(logits.embeddings, logits.lengths)
    first, second = first[chosen], second[chosen]
    left, right = (sums.sum_ranges(edges[side], edges[side + 1]) for side in (first, second))
    authors = np.array(document.authors)[edges[:-1]]
    return *left, *right, authors[first] != authors[second]


def _fit_discriminants(
    left: Passages, right: Passages, labels: NDArray, vector_widths: Sequence[int]
) -> NDArray | None:
    """Return directions by falling ratio of different-author to same-author variance."""
    if not vector_widths or min(labels.sum(), (~labels).sum()) < 2:
        return None
    first, second = (normalize_vectors(side.vectors, vector_widths) for side in (left, right))
    weights = np.minimum(left.lengths, right.lengths).clip(max=3000) / 1000  # short is noisy
    differences = (first - second) * np.sqrt(weights)[:, None]
    within, between = (np.cov(differences[labels == label].T) for label in (False, True))
    within += np.eye(len(within)) * (_COVARIANCE_SHRINKAGE * within.diagonal().mean() + 1e-9)
    return eigh(between, within)[1][:, ::-1].astype(np.float32)


def _infer_author_ids(document: LabelledDocument) -> LabelledDocument:
    """Where the truth names no authors, assume a new author after every change."""
    return replace(document, authors=document.authors or np.cumsum([0, *document.changes]).tolist())


def _fit_boundary_networks(
    documents: Sequence[LabelledDocument],
    results: Sequence[DocumentLogits],
    vector_widths: Sequence[int],
) -> Decoder:
    """Return a decoder that lacks only its document network."""
    rng, pairs = np.random.default_rng(0), list(zip(documents, results, strict=True))
    samples = [_sample_passage_pairs(_infer_author_ids(d), r, rng) for d, r in pairs]
    *fields, labels = map(np.concatenate, zip(*samples, strict=True))
    left, right = Passages(*fields[:2]), Passages(*fields[2:])
    discriminants = _fit_discriminants(left, right, labels, vector_widths)
    decoder = Decoder(vector_widths, discriminants=discriminants)
    decoder = replace(decoder, passage=fit_layers(decoder.describe_pair(left, right), labels, 8))

    described = [decoder.describe_boundaries(result) for result in results]
    features = np.concatenate([boundary_features for _, boundary_features in described])
    labels = np.concatenate(
        [np.array(d.changes)[indices] for d, (indices, _) in zip(documents, described, strict=True)]
    )
    return replace(decoder, boundary=fit_layers(features, labels, 24))


def fit_decoder(
    documents: Sequence[LabelledDocument],
    results: Sequence[DocumentLogits],
    vector_widths: Sequence[int],
    false_positive_rate: float,
) -> tuple[Decoder, Calibration, float]:
    """Fit the decoder's three networks in order, then choose the gate and the threshold.

    Args:
        documents: The dev split.
        results: The network's output for each document, with embeddings.
        vector_widths: The layout of style embeddings; empty for another encoder.
        false_positive_rate: The largest fraction of single-author documents that may be marked.
    """
    # The later stages are fitted on out-of-fold logits, or they would trust the logits too much.
    revised = [(result.boundaries, result) for result in results]
    for fold in range(_FOLD_COUNT):
        kept = [index for index in range(len(results)) if index % _FOLD_COUNT != fold]
        decoder = _fit_boundary_networks(
            [documents[index] for index in kept], [results[index] for index in kept], vector_widths
        )
        for index in range(fold, len(results), _FOLD_COUNT):
            revised[index] = decoder.revise_boundaries(results[index]), results[index]
    decoder = _fit_boundary_networks(documents, results, vector_widths)
    features = np.stack([describe_document(*pair) for pair in revised])
    is_multi_author = np.array([any(document.changes) for document in documents])
    decoder = replace(decoder, document=fit_layers(features, is_multi_author))

    document_logits = np.array([decoder.score_document(*pair) for pair in revised])
    logits = np.concatenate([boundary_logits for boundary_logits, _ in revised])
    gate = _tune_gate(
        DevLabels(documents), logits, document_logits, is_multi_author, false_positive_rate
    )
    return decoder, Calibration(gate=gate), round(float(sigmoid(gate.boundary_logit)), 3)


def _tune_gate(
    dev: DevLabels,
    logits: NDArray,
    document_logits: NDArray,
    is_multi_author: NDArray,
    false_positive_rate: float,
) -> DocumentGate:
    """Return the gate of highest F1, among those within `false_positive_rate`."""
    edges = np.cumsum([0, *dev.sizes])
    highest = np.array([logits[start:stop].max() for start, stop in pairwise(edges)])
    log_sizes, size_slope = np.log(dev.sizes), 0.0
    if len(np.unique(log_sizes[~is_multi_author])) > 1:
        fit = np.polyfit(log_sizes[~is_multi_author], document_logits[~is_multi_author], 1)
        size_slope = round(max(float(fit[0]), 0), 3)
    document_logits = document_logits - size_slope * log_sizes
    minimums, f1_curve = [], []
    allowed_count = int(false_positive_rate * (~is_multi_author).sum())
    for threshold in LOGIT_THRESHOLDS:
        marked = np.sort(document_logits[~is_multi_author & (highest >= threshold)])[::-1]
        minimum = marked[allowed_count] + 0.001 if len(marked) > allowed_count else _OPEN_GATE
        minimums.append(round(float(minimum), 3))
        is_open = np.repeat(document_logits >= minimums[-1], dev.sizes)
        f1_curve.append(dev.measure_f1(is_open & (logits >= threshold)))
    index, _ = find_peak(f1_curve)
    threshold = get_probability_threshold(index)
    boundary_logit = float(np.log(threshold / (1 - threshold)))
    return DocumentGate(
        document_logit=minimums[index], size_slope=size_slope, boundary_logit=boundary_logit
    )
