"""Whether a text is in a language that the training data had."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stylebreak.features.characters import mix_hashes

_NGRAM_LENGTH = 5
"""In UTF-8 bytes, which hold a similar amount of information in every script."""
_HASH_BITS = 22
_MIN_NGRAM_COUNT = 2
_SAMPLE_COUNT, _SAMPLE_LENGTH = 10, 1000
_UNFAMILIAR_RATE = 0.002
_NON_LETTERS = re.compile(r"[\W\d_]+")


def _hash_ngrams(text: str) -> NDArray:
    """Hash the byte n-grams of the lower-case words of evenly spaced samples of `text`."""
    step = max(len(text) // _SAMPLE_COUNT, _SAMPLE_LENGTH)
    sample = "".join(text[start : start + _SAMPLE_LENGTH] for start in range(0, len(text), step))
    encoded = _NON_LETTERS.sub(" ", sample.lower()).encode(errors="replace").ljust(_NGRAM_LENGTH)
    windows = np.lib.stride_tricks.sliding_window_view(np.frombuffer(encoded, "u1"), _NGRAM_LENGTH)
    ngrams = windows @ 256 ** np.arange(_NGRAM_LENGTH, dtype=np.uint64)
    return (mix_hashes(ngrams) >> np.uint64(64 - _HASH_BITS)).astype(np.int64)


@dataclass(frozen=True)
class Vocabulary:
    """The n-grams of the training data.

    Attributes:
        bits: A packed bit for each hash.
        min_coverage: Nearly all texts like the training data reach this `measure_coverage`.
    """

    bits: NDArray
    min_coverage: float

    @classmethod
    def fit(cls, training_texts: Iterable[str], held_out_texts: Iterable[str]) -> Self:
        """Collect the n-grams of `training_texts`. `held_out_texts` give `min_coverage`."""
        counts = np.zeros(2**_HASH_BITS, np.int64)
        for text in training_texts:
            np.add.at(counts, _hash_ngrams(text), 1)
        vocabulary = cls(np.packbits(counts >= _MIN_NGRAM_COUNT, bitorder="little"), 0)
        coverages = [vocabulary.measure_coverage(text) for text in held_out_texts]
        return replace(vocabulary, min_coverage=float(np.quantile(coverages, _UNFAMILIAR_RATE)))

    def measure_coverage(self, text: str) -> float:
        """Return the share of the n-grams of `text` that the training data had."""
        hashes = _hash_ngrams(text)
        return float((self.bits[hashes >> 3] >> (hashes & 7) & 1).mean())

    def is_unfamiliar(self, text: str) -> bool:
        return self.measure_coverage(text) < self.min_coverage
