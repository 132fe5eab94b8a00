from collections import Counter

import numpy as np
import pytest

from stylebreak.backends.base import WindowLogits
from stylebreak.config.recipe import Recipe
from stylebreak.features.inputs import Inputs
from stylebreak.pipeline.predictor import Predictor


class CountingBackend:
    """A segment is a number and embeds as itself. A boundary's logit is its left embedding."""

    worker_count = 3

    def __init__(self, batch_size):
        self.batch_size, self.encoded = batch_size, []

    def encode(self, encoder_inputs):
        self.encoded += encoder_inputs
        return np.array(encoder_inputs, float)[:, None]

    def classify(self, windows):
        logits = [w.embeddings[: w.features["size"] - 1, 0] for w in windows]
        return [WindowLogits(row, np.zeros((len(row) + 1,) * 2), 0) for row in logits]


def build_predictor(backend, reads):
    def featurize(segments, level, first_encoded=0):
        encoded = segments[first_encoded : -1 if reads == "pairs" else None]
        return Inputs(list(encoded), {"size": len(segments)})

    head = {"kind": "classifier", "window_size": 8}
    return Predictor(
        featurize, backend, Recipe(encoder={"kind": "ngrams", "reads": reads}, head=head)
    )


@pytest.mark.parametrize("reads", ["segments", "pairs"])
@pytest.mark.parametrize("batch_size", [1, 5])
def test_each_segment_is_encoded_once_and_each_boundary_decided_once(reads, batch_size):
    documents = [[f"{size}{index:03}" for index in range(size)] for size in range(40)]
    backend = CountingBackend(batch_size)
    results = build_predictor(backend, reads)(((d, None) for d in documents), keep_embeddings=True)
    for segments, result in zip(documents, results, strict=True):
        assert result.boundaries.tolist() == list(map(float, segments[:-1]))
        if len(segments) > 1 and reads == "segments":
            assert result.embeddings[:, 0].tolist() == list(map(float, segments))
    assert set(Counter(backend.encoded).values()) == {1}


def test_an_error_in_one_window_reaches_the_caller():
    segments = [*map(str, range(20)), "not a number", *map(str, range(60))]
    with pytest.raises(ValueError, match="not a number"):
        list(build_predictor(CountingBackend(1), "segments")([(segments, None)]))
