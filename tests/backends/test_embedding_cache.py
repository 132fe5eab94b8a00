from stylebreak.backends.embedding_cache import hash_encoder
from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.persistence.directory import read_model
from tests.support import ROOT


def test_the_digest_depends_on_the_encoders_weights_and_not_on_the_heads():
    saved = read_model(ROOT / "tests/persistence/formats/2-graph")
    weights = saved.load_weights()
    backend = OnnxBackend(saved, weights)
    original, new_head, new_encoder = (
        hash_encoder(saved, weights | {name: weights[name] + 1 for name in names}, backend)
        for names in ([], ["head.classifier.bias"], ["encoder.body.embeddings.LayerNorm.bias"])
    )
    assert original == new_head != new_encoder
