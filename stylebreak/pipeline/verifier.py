"""Same-author probabilities of questioned passages against candidates' known writing.

The pair network scores one passage against one candidate. Its cosines are normalised by a cohort of
reference texts, because texts of one genre or language all resemble each other. The lineup network
then revises each score, given those of the other candidates.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from stylebreak.config.manifest import Manifest
from stylebreak.errors import StylebreakError
from stylebreak.features.characters import Characters
from stylebreak.features.ngrams import count_ngrams
from stylebreak.features.style import normalize_segment
from stylebreak.persistence.directory import ENCODER_WEIGHTS
from stylebreak.pipeline.decoder import (
    Layers,
    Passages,
    dump_layers,
    load_layers,
    run_layers,
    sigmoid,
    split_unit_vectors,
)
from stylebreak.pipeline.embeddings import EncodedText
from stylebreak.pipeline.familiarity import Vocabulary

VERIFIER_WEIGHTS = "verifier.safetensors"
"""The file in a model directory that `scripts/fit_verifier.py` writes."""
_TERM_FAMILIES, _BUCKET_COUNT, _CHUNKS_PER_BATCH = ("word", "char4"), 2048, 256
_CENTERED_COSINES = slice(1, -3, 4)
"""Their positions among the features of `describe_pairs`."""
_NEIGHBOR_COUNT = 8
_COHORT_WEIGHT = 4
"""The cohort counts as this many candidates in the centre of a lineup."""
_MAX_LENGTH = 30_000
"""In characters. The networks were fitted up to this length, and must not extrapolate."""
_MAX_LOGIT = 8.0
_NETWORK_NAMES = ("pair", "lineup")
logger = logging.getLogger(__name__)


def _average_nearest(vectors: NDArray, cohort: NDArray) -> NDArray:
    """Return [vectors]: the mean cosine of each unit vector with its nearest cohort members."""
    return np.sort(vectors @ cohort.T)[..., -_NEIGHBOR_COUNT:].mean(-1)


def append_term_counts(text: EncodedText) -> Passages:
    """Return the chunks' embeddings, each followed by its hashed word and 4-gram counts.

    The counts add what the encoder's few dimensions lose, which matters most in long texts.
    """
    embeddings, lengths = text.passages
    counts = np.zeros((len(lengths), len(_TERM_FAMILIES), _BUCKET_COUNT), np.float32)
    for start in range(0, len(lengths), _CHUNKS_PER_BATCH):
        chunks = text.chunks[start : start + _CHUNKS_PER_BATCH]
        ngrams = count_ngrams(
            Characters([normalize_segment(c.text) for c in chunks]), _TERM_FAMILIES
        )
        cells = start + ngrams.segment, ngrams.family, ngrams.ngram % _BUCKET_COUNT
        np.add.at(counts, cells, ngrams.frequency.astype(np.float32))
    return Passages(np.hstack([embeddings, counts.reshape(len(lengths), -1)]), lengths)


def _compare_with_rivals(scores: NDArray, prior_spread: float) -> list[NDArray]:
    """Return each score's lead over the mean and the best of the others in its row, and a z-score.

    `prior_spread` is the standard deviation that is assumed where a row is short.
    """
    rival_count = scores.shape[1] - 1
    mean = (scores.sum(1, keepdims=True) - scores) / rival_count
    variance = ((scores**2).sum(1, keepdims=True) - scores**2) / rival_count - mean**2
    variance = (variance.clip(0) * (rival_count - 1) + 3 * prior_spread**2) / (rival_count + 2)
    second, best = np.split(np.sort(scores, 1)[:, -2:], 2, 1)
    best_rival = np.where(scores == best, second, best)
    return [scores - mean, scores - best_rival, (scores - mean) / np.sqrt(variance)]


def describe_lineup(pair_features: NDArray, pair_logits: NDArray) -> NDArray:
    """Return the lineup network's features [passages, 2 or more candidates, features]."""
    logits = pair_logits.astype(np.float64).clip(-12, 12)
    odds, size = np.exp(logits), np.log(logits.shape[1])
    rivals = np.log((odds.sum(1, keepdims=True) - odds).clip(1e-6))
    features = [logits, rivals, logits - np.logaddexp(rivals, size), size]
    features += _compare_with_rivals(logits, 1.5)
    for cosines in np.moveaxis(pair_features[..., _CENTERED_COSINES], -1, 0):
        features += _compare_with_rivals(cosines, 0.08)
    return np.stack(np.broadcast_arrays(*features), -1)


@dataclass(frozen=True)
class Verifier:
    """The calibration of one style encoder for comparing separate texts.

    The vectors of its passages are sums of the rows of `append_term_counts`.

    Attributes:
        vector_widths: The layout of the embeddings.
        cohort: [texts, width] vectors of reference texts by authors that the encoder never saw.
        vocabulary: Tells whether a text is like the encoder's training data.
        pair: Gives the logit of the same author at even prior odds.
        lineup: Gives the final logit, where there are several candidates.
    """

    vector_widths: Sequence[int]
    cohort: NDArray
    vocabulary: Vocabulary
    pair: Layers = ()
    lineup: Layers = ()

    @classmethod
    def load(cls, directory: Path, manifest: Manifest) -> Self | None:
        """Return a model directory's verifier, if it has one that was fitted for its encoder.

        Raises:
            StylebreakError: The file is damaged.
        """
        if not (path := directory / VERIFIER_WEIGHTS).is_file():
            return None
        try:
            tensors = safetensors.numpy.load(path.read_bytes())
            if tensors["encoder_checksum"].item() != manifest.checksums.get(ENCODER_WEIGHTS):
                logger.warning("%s: fitted for another encoder, so it is ignored", path)
                return None
            pair, lineup = (load_layers(tensors, name) for name in _NETWORK_NAMES)
            widths = tensors["vector_widths"].tolist()
            cohort = np.hstack([tensors["cohort.embeddings"], tensors["cohort.counts"]], dtype="f4")
            vocabulary = Vocabulary(tensors["vocabulary"], tensors["min_coverage"].item())
            return cls(widths, cohort, vocabulary, pair, lineup)
        except (SafetensorError, KeyError) as error:
            raise StylebreakError(f"{path}: damaged ({error})") from error

    def serialize(self, manifest: Manifest) -> bytes:
        """Return the content of VERIFIER_WEIGHTS for the model that has `manifest`."""
        embeddings, counts = np.split(self.cohort, [sum(self.vector_widths)], 1)
        tensors = {
            "encoder_checksum": np.array([manifest.checksums[ENCODER_WEIGHTS]]),
            "vector_widths": np.array(self.vector_widths),
            "cohort.embeddings": np.ascontiguousarray(embeddings, np.float16),
            "cohort.counts": np.ascontiguousarray(counts.clip(max=255), np.uint8),
            "vocabulary": self.vocabulary.bits,
            "min_coverage": np.array([self.vocabulary.min_coverage]),
        }
        for name in _NETWORK_NAMES:
            tensors |= dump_layers(getattr(self, name), name)
        return safetensors.numpy.save(tensors)

    def _normalize_vectors(self, vectors: NDArray) -> list[NDArray]:
        """Split [..., width] into unit vectors. A square root evens out the counts' variances."""
        embeddings, counts = np.split(vectors, [sum(self.vector_widths)], -1)
        return [
            *split_unit_vectors(embeddings, self.vector_widths),
            *split_unit_vectors(np.sqrt(counts), [_BUCKET_COUNT] * len(_TERM_FAMILIES)),
        ]

    @cached_property
    def _cohort_vectors(self) -> list[NDArray]:
        return self._normalize_vectors(self.cohort)

    def describe_pairs(self, questioned: Passages, known: Passages) -> NDArray:
        """Return [questioned passages, candidates, features], given a row for each."""
        candidate_count, features = len(known.lengths), []
        for left, right, cohort in zip(
            self._normalize_vectors(questioned.vectors),
            self._normalize_vectors(known.vectors),
            self._cohort_vectors,
            strict=True,
        ):
            nearest = np.argsort(cohort @ right.mean(0))[-2 * _NEIGHBOR_COUNT :]
            center = right.sum(0) + _COHORT_WEIGHT * cohort[nearest].mean(0)
            center /= candidate_count + _COHORT_WEIGHT
            (centered_left,), (centered_right,) = (
                split_unit_vectors(side - center, [len(center)]) for side in (left, right)
            )
            features += [left @ right.T, centered_left @ centered_right.T]
            features += [_average_nearest(left, cohort)[:, None], _average_nearest(right, cohort)]
        for lengths in (questioned.lengths[:, None], known.lengths):
            features.append(np.log1p(np.minimum(lengths, _MAX_LENGTH)))
        features.append(np.array(candidate_count / (candidate_count + _COHORT_WEIGHT)))
        return np.stack(np.broadcast_arrays(*features), -1)

    def predict(self, questioned: Passages, known: Passages) -> NDArray:
        """Return [questioned passages, candidates]: the probabilities of the same author."""
        features = self.describe_pairs(questioned, known)
        logits = run_layers(self.pair, features)
        if logits.shape[1] > 1:
            logits = run_layers(self.lineup, describe_lineup(features, logits))
        return sigmoid(logits.clip(-_MAX_LOGIT, _MAX_LOGIT))
