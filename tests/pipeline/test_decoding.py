"""The decoder, the partition and the clustering, on simulated logits and embeddings."""

from itertools import pairwise

import numpy as np
import pytest

from stylebreak.config.manifest import Calibration
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.pipeline import clustering
from stylebreak.pipeline.clustering import cluster_passages
from stylebreak.pipeline.decoder import Decoder, sigmoid
from stylebreak.pipeline.decoding import AuthorEvidence, decode_document
from stylebreak.pipeline.partition import partition_document
from stylebreak.pipeline.predictor import DocumentLogits
from stylebreak.training.decoder_fitting import fit_decoder

WIDTH = 16
FALSE_POSITIVE_RATE = 0.05


def simulate_document(authors, rng):
    """The local logits are weak evidence, and the embeddings of a long passage strong evidence."""
    changes = np.diff(authors) != 0
    embeddings = np.eye(WIDTH)[rng.permutation(WIDTH)][authors]
    embeddings = (embeddings + 0.3 * rng.standard_normal(embeddings.shape)).astype(np.float32)
    logits = (4 * changes - 3.5 + rng.standard_normal(len(changes))).astype(np.float32)
    output = DocumentLogits(logits, 0 * logits, [], embeddings, np.full(len(authors), 100))
    labels = changes.astype(int).tolist()
    return LabelledDocument([""] * len(authors), labels, authors=list(authors)), output


def simulate_corpus(seed):
    rng = np.random.default_rng(seed)
    runs = (rng.integers(3, size=rng.integers(1, 5)) for _ in range(200))
    authors = (np.repeat(run, rng.integers(3, 9, size=len(run))) for run in runs)
    return tuple(zip(*(simulate_document(ids, rng) for ids in authors), strict=True))


@pytest.fixture(scope="module")
def fitted():
    decoder, calibration, threshold = fit_decoder(*simulate_corpus(0), [WIDTH], FALSE_POSITIVE_RATE)
    return Decoder.from_weights(decoder.to_weights()), calibration, threshold


def build_evidence(authors, decoder):
    _, output = simulate_document(np.array(authors), np.random.default_rng(2))
    return AuthorEvidence([], output.embeddings, output.lengths, decoder)


def test_the_decoder_improves_on_the_local_logits_and_bounds_false_positives(fitted):
    decoder, calibration, threshold = fitted
    documents, outputs = simulate_corpus(1)
    predictions = [decode_document(output, calibration, decoder) for output in outputs]
    labels = np.concatenate([document.changes for document in documents])
    decoded = np.concatenate([prediction.probabilities for prediction in predictions]) >= threshold
    local = np.concatenate([output.boundaries for output in outputs])
    fewest_local_errors = min(((local >= cut) != labels).sum() for cut in np.arange(-3, 2, 0.1))
    assert (decoded != labels).sum() < 0.7 * fewest_local_errors
    single = [p for p, d in zip(predictions, documents, strict=True) if not any(d.changes)]
    assert np.mean([p.probabilities.max() >= threshold for p in single]) < 2 * FALSE_POSITIVE_RATE
    assert np.mean([p.document_probability for p in single]) < 0.15


def test_the_window_bound_does_not_depend_on_the_length_of_the_document():
    def decode_first_boundary(size):
        logits = DocumentLogits(np.full(size, 3.0), np.full(size, 2.0), [], None, np.ones(size + 1))
        return decode_document(logits, Calibration(margin=1), None).probabilities[0]

    assert decode_first_boundary(5) == decode_first_boundary(5000) == sigmoid(1.0)


@pytest.mark.parametrize("max_anchors", [400, 9])
def test_a_returning_author_gets_the_same_number(fitted, monkeypatch, max_anchors):
    monkeypatch.setattr(clustering, "_MAX_ANCHORS", max_anchors)
    authors = [0, 1, 2, 1, 0, 2] * 5
    evidence = build_evidence(np.repeat(authors, 8), fitted[0])
    assert cluster_passages(range(0, 8 * len(authors) + 1, 8), evidence) == authors


def test_clustering_by_pair_logits_against_a_worked_example():
    logits = np.array([[0, -5, -2, 3], [-5, 0, 4, 1], [-2, 4, 0, 4], [3, 1, 4, 0]], float)
    evidence = AuthorEvidence([(np.arange(4), logits)], np.zeros((4, 1)), np.ones(4), None)
    assert cluster_passages(range(5), evidence) == [0, 1, 0, 2]  # adjacent passages stay apart
    assert cluster_passages(range(5), evidence, 2) == [0, 1, 0, 1]


def test_a_given_author_count_splits_where_the_embeddings_differ():
    probabilities = np.full(59, 0.001)
    probabilities[[0, 57]] = 0.004
    evidence = build_evidence([0] * 15 + [1] * 25 + [2] * 20, None)
    assert partition_document(probabilities, 0.5, 1, 3, evidence) == [0, 15, 40, 60]
    edges = partition_document(probabilities, 0.5, 1, 3, build_evidence([0] * 60, None))
    assert min(stop - start for start, stop in pairwise(edges)) >= 5
