"""Hashed n-grams of characters, words and shapes, counted for each segment."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from stylebreak.features.characters import OTHER_MARK, SHAPES, Characters, Hashes, Ints, mix_hashes

Occurrences = tuple[Hashes, Ints]
"""The hash of each n-gram, and the index of its segment."""

_HASH_BASE = np.uint64(0x100000001B3)
_HASH_BITS = 32
_MAX_SHORT_WORD_LENGTH = 4


def _hash_sequences(values: Hashes, segment_indices: Ints, length: int) -> Occurrences:
    """Hash every `length` consecutive values that lie in one segment."""
    count = max(len(values) - length + 1, 0)
    hashes = values[:count]
    for offset in range(1, length):
        hashes = hashes * _HASH_BASE + values[offset : offset + count]
    is_in_one_segment = segment_indices[:count] == segment_indices[length - 1 :]
    return hashes[is_in_one_segment], segment_indices[:count][is_in_one_segment]


def _hash_character_ngrams(text: Characters, length: int) -> Occurrences:
    return _hash_sequences(text.code_points, text.segment_indices, length)


def _hash_word_ngrams(text: Characters, length: int) -> Occurrences:
    return _hash_sequences(text.word_hashes, text.word_segment_indices, length)


def _select_words(text: Characters, is_long: bool) -> Occurrences:
    mask = (text.word_lengths > _MAX_SHORT_WORD_LENGTH) == is_long
    return text.word_hashes[mask], text.word_segment_indices[mask]


def _hash_punctuation(text: Characters) -> Occurrences:
    """Hash each mark with the shapes of the character before it and of the two after it."""
    indices = np.flatnonzero(text.shapes >= SHAPES.index(OTHER_MARK))
    hashes = text.code_points[indices]
    for offset in (-1, 1, 2):
        shapes = text.shapes.take(indices + offset, mode="clip")
        hashes = hashes * _HASH_BASE + shapes.astype(np.uint64)
    return hashes, text.segment_indices[indices]


FAMILIES: dict[str, Callable[[Characters], Occurrences]] = {
    **{f"char{length}": partial(_hash_character_ngrams, length=length) for length in range(1, 7)},
    "word": partial(_hash_word_ngrams, length=1),
    "word2": partial(_hash_word_ngrams, length=2),
    "short": partial(_select_words, is_long=False),
    "long": partial(_select_words, is_long=True),
    "marks": _hash_punctuation,
}


class NgramCounts(NamedTuple):
    """A sparse matrix with an entry for each n-gram in each segment, sorted by n-gram."""

    ngram: Ints
    """The index of the family in the high bits, and the hash in the low 32."""
    segment: Ints
    frequency: Ints

    @property
    def family(self) -> Ints:
        return self.ngram >> _HASH_BITS


def count_ngrams(text: Characters, families: Sequence[str]) -> NgramCounts:
    """Count the n-grams of each segment.

    Args:
        text: The segments.
        families: Keys of FAMILIES.

    Returns:
        The counts, in the order of `families`.
    """
    segment_bits = text.segment_count.bit_length()
    keys: list[Ints] = []
    for family_index, name in enumerate(families):
        hashes, segment_indices = FAMILIES[name](text)
        mixed = mix_hashes(hashes + np.uint64(zlib.crc32(name.encode()))) >> (64 - _HASH_BITS)
        ngrams: Ints = mixed.astype(np.int64) | family_index << _HASH_BITS
        keys.append(ngrams << segment_bits | segment_indices)
    distinct_keys, frequencies = np.unique(np.concatenate(keys), return_counts=True)
    segment_indices = distinct_keys & (2**segment_bits - 1)
    return NgramCounts(distinct_keys >> segment_bits, segment_indices, frequencies)
