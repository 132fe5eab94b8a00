"""The ONNX backend and the torch backend compute the same function."""

import random

import numpy as np
import pytest
import torch

from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.backends.torch_backend import TorchBackend, restore_network
from stylebreak.config.manifest import Provenance
from stylebreak.config.recipe import Recipe
from stylebreak.datasets.labelled import LabelledDocument
from stylebreak.persistence.catalog import list_shipped_models
from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.model import Model
from stylebreak.segmentation.segments import read_segments
from stylebreak.training.initialization import StartingPoint, initialize_network
from stylebreak.training.serialization import serialize_network
from tests.support import ROOT, generate_document

DOCUMENTS = [
    generate_document(authors, random.Random(1))[0]
    for authors in ([0, 1], [0] * 7 + [2] * 8, [1, 1, 2], [0, 1, 2] * 9)
]


@pytest.fixture(scope="module")
def style_model(encoder):
    """An untrained style encoder with both branches."""
    settings = {"kind": "style", "name": str(encoder), "layers": 1, "buckets": 512}
    settings |= {"table_width": 8, "width": 8}
    recipe = Recipe(encoder=settings, head={"kind": "classifier"})
    torch.manual_seed(0)
    documents = [LabelledDocument(segments, []) for segments in DOCUMENTS]
    provenance = Provenance(data="", documents=0, steps=0, minutes=0, device="cpu")
    return serialize_network(*initialize_network(StartingPoint(recipe), documents), provenance)


@pytest.mark.parametrize("kind", ["transformer", "style"])
def test_a_padded_torch_batch_rounds_each_text_as_onnx_runtime_does(model, style_model, kind):
    saved = style_model if kind == "style" else read_model(model)
    weights = saved.load_weights()
    featurizer = saved.build_featurizer(weights)
    inputs = [call for segments in DOCUMENTS for call in featurizer(segments, None).encoder_inputs]
    expected = OnnxBackend(saved, weights).encode(inputs)
    rounding_backend = TorchBackend.from_saved(saved, weights, "cpu")
    float_backend = TorchBackend(restore_network(saved, weights), torch.device("cpu"))
    rounding_error, float_error = (
        abs(backend.encode(inputs) - expected).mean()
        for backend in (rounding_backend, float_backend)
    )
    assert rounding_error < float_error / 20


@pytest.mark.parametrize("name", list_shipped_models())
def test_a_shipped_model_gives_the_same_labels_on_both_backends(name):
    saved = read_model(list_shipped_models()[name])
    documents = [read_segments(path) for path in sorted(ROOT.glob("sample/easy/problem-*.txt"))]
    expected, actual = (
        np.concatenate(list(Model(saved, device).predict_probabilities(documents)))
        for device in ("cpu", "cpu:0")
    )
    threshold = saved.manifest.get_threshold()
    assert (actual >= threshold).tolist() == (expected >= threshold).tolist()
    assert abs(actual - expected).mean() < 1e-3


def test_onnx_runtime_gives_the_same_embeddings_without_vnni(model, monkeypatch):
    saved = read_model(model)
    weights = saved.load_weights()
    inputs = saved.build_featurizer(weights)(DOCUMENTS[1], None).encoder_inputs
    embeddings = OnnxBackend(saved, weights).encode(inputs)
    monkeypatch.setattr("stylebreak.backends.onnx_backend._has_vnni", lambda: False)
    np.testing.assert_allclose(OnnxBackend(saved, weights).encode(inputs), embeddings, atol=1e-4)


@pytest.mark.parametrize(("device", "tolerance"), [("cpu", 0), ("cpu:0", 1e-3)])
def test_a_prediction_does_not_depend_on_the_other_documents(model, device, tolerance):
    saved = read_model(model)
    documents = [*DOCUMENTS, [*DOCUMENTS[0], "WHAT?!?! " * 90]]
    batched = Model(saved, device).predict_probabilities(documents)
    for segments, actual in zip(documents, batched, strict=True):
        (expected,) = Model(saved, device).predict_probabilities([segments])
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
