"""A saved model, ready to run."""

import ctypes
import importlib.util
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import tee
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stylebreak.backends.base import Backend
from stylebreak.backends.embedding_cache import EmbeddingCache, hash_encoder
from stylebreak.backends.onnx_backend import OnnxBackend
from stylebreak.errors import StylebreakError, require_extra
from stylebreak.persistence.directory import SavedModel
from stylebreak.pipeline.clustering import sample_excerpt_windows
from stylebreak.pipeline.decoder import Decoder
from stylebreak.pipeline.decoding import AuthorEvidence, Prediction, decode_document
from stylebreak.pipeline.predictor import DocumentLogits, Predictor, map_ahead

_SEGMENTS_PER_ENCODER_TASK = 16


class Model:
    def __init__(self, saved: SavedModel, device: str = "auto", cache: Path | None = None) -> None:
        """Start a backend for a saved model.

        Args:
            saved: The model directory's content.
            device: `auto`, `cpu` for ONNX Runtime, or a torch device such as `cuda:1`.
            cache: A directory that stores a frozen encoder's embeddings.

        Raises:
            StylebreakError: The device cannot be used.
        """
        self.manifest = saved.manifest
        recipe, weights = saved.manifest.recipe, saved.load_weights()
        self.featurizer = saved.build_featurizer(weights)
        backend = _start_backend(saved, weights, device)
        self.cache = None
        if cache and recipe.encoder.is_frozen:
            digest = hash_encoder(saved, weights, backend)
            self.cache = EmbeddingCache(cache, digest, self.featurizer, backend)
        self.predictor = Predictor(self.cache or self.featurizer, backend, recipe)
        self.decoder = Decoder.from_weights(weights)

    def predict_documents(
        self,
        documents: Iterable[Sequence[str]],
        level: str | None = None,
        with_authors: bool = False,
    ) -> Iterator[Prediction]:
        """Yield a prediction for each document, in order.

        Args:
            documents: The segments of each document.
            level: The benchmark level. It is ignored if the model was not trained on it.
            with_authors: Whether a prediction holds the evidence that groups its passages.
        """
        level = self.manifest.get_known_level(level)
        with_authors = with_authors and self.manifest.recipe.head.compares_all_pairs
        to_run, to_decode = tee(documents)
        keep_embeddings = with_authors or self.decoder is not None
        results = self.predictor(((segments, level) for segments in to_run), keep_embeddings)
        for logits, segments in zip(results, to_decode, strict=True):
            prediction = decode_document(logits, self.manifest.get_calibration(level), self.decoder)
            if with_authors and len(segments) > 1:
                evidence = self._collect_evidence(segments, level, logits, prediction)
                prediction = prediction._replace(evidence=evidence)
            yield prediction

    def predict_probabilities(
        self, documents: Iterable[Sequence[str]], level: str | None = None
    ) -> Iterator[NDArray]:
        """Yield the probability of a change at each boundary of each document."""
        return (prediction.probabilities for prediction in self.predict_documents(documents, level))

    def encode_segments(self, segments: Sequence[str]) -> NDArray:
        """Return [segments, width] for a non-empty list, with each segment read alone.

        Raises:
            StylebreakError: The model's encoder embeds pairs of segments.
        """
        if self.manifest.recipe.encoder.reads_pairs:
            raise StylebreakError("a model with encoder.reads=pairs has no segment embeddings")
        backend = self.predictor.backend

        def encode_chunk(chunk: Sequence[str]) -> NDArray:
            inputs = [self.featurizer.build_encoder_inputs([text], 0)[0] for text in chunk]
            return backend.encode(inputs)

        size = _SEGMENTS_PER_ENCODER_TASK * backend.batch_size
        chunks = (segments[start : start + size] for start in range(0, len(segments), size))
        return np.concatenate(list(map_ahead(encode_chunk, chunks, self.predictor.worker_count)))

    def _collect_evidence(
        self,
        segments: Sequence[str],
        level: str | None,
        logits: DocumentLogits,
        prediction: Prediction,
    ) -> AuthorEvidence:
        assert logits.embeddings is not None
        if self.decoder and self.decoder.vector_widths:
            return AuthorEvidence(logits.pairs, logits.embeddings, logits.lengths, self.decoder)
        # Without style embeddings, distant passages can only be compared inside one window.
        is_delimiter = prediction.probabilities >= self.manifest.get_threshold(level) / 2
        windows = sample_excerpt_windows(is_delimiter, self.predictor.window_size)
        documents = (([segments[index] for index in window], level) for window in windows)
        results = self.predictor(documents, keep_embeddings=True)
        pairs = [(w, result.pairs[0][1]) for w, result in zip(windows, results, strict=True)]
        return AuthorEvidence([*logits.pairs, *pairs], logits.embeddings, logits.lengths, None)


def _has_gpu() -> bool:
    try:  # The driver is checked first, because importing torch takes seconds.
        ctypes.CDLL("libcuda.so.1" if os.name == "posix" else "nvcuda.dll")
    except OSError:
        return False
    if not all(map(importlib.util.find_spec, ("torch", "torch_geometric", "transformers"))):
        return False
    import torch

    return torch.cuda.is_available()


def _start_backend(saved: SavedModel, weights: Mapping[str, NDArray], device: str) -> Backend:
    if device == "auto":
        device = "cuda" if _has_gpu() else "cpu"
    if device == "cpu":
        return OnnxBackend(saved, weights)
    with require_extra("train", f"the device {device}"):
        from stylebreak.backends.torch_backend import TorchBackend

        return TorchBackend.from_saved(saved, weights, device)
