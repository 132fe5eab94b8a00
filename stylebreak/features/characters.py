"""A window of segments as flat arrays, which every other feature reads."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Hashes = NDArray[np.uint64]

MAX_SEGMENT_CHARACTERS = 8000
MARKS = ".,;:!?'\"‘’“”«»„()[]-–—…*/&%$_>#=+~"
LOWER, UPPER, CASELESS, ACCENT, DIGIT, SPACE, OTHER_SPACE, BREAK, OTHER_MARK, SYMBOL = "aAxm0 w\np@"
SHAPES = LOWER + UPPER + CASELESS + ACCENT + DIGIT + SPACE + OTHER_SPACE + BREAK
SHAPES += OTHER_MARK + SYMBOL + MARKS
"""The character classes: those within words, then whitespace, then punctuation."""

_ASCII_EQUIVALENTS = dict(zip("،؛؟。，！？：；", ",;?.,!?:;", strict=True))
_SHAPE_BY_CATEGORY = {"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "L": CASELESS, "M": ACCENT, "N": DIGIT}
_SHAPE_BY_CATEGORY |= {"Z": OTHER_SPACE, "C": OTHER_SPACE, "P": OTHER_MARK, "S": SYMBOL}
# Software inserts these characters, so they carry no information about the author.
_PLAIN_SPACE = re.compile("[\n\xa0\u202f]")
_INVISIBLE = re.compile("[\xad\u200b\ufeff]")
_PRIME = np.uint64(0x9E3779B97F4A7C15)


class _ShapeTable(dict[int, int]):
    """A `str.translate` table from a code point to the index of its class in SHAPES."""

    def __missing__(self, code_point: int) -> int:
        shape = _ASCII_EQUIVALENTS.get(chr(code_point), chr(code_point))
        if shape not in MARKS + SPACE + BREAK:
            category = unicodedata.category(shape)
            shape = _SHAPE_BY_CATEGORY.get(category) or _SHAPE_BY_CATEGORY[category[0]]
        self[code_point] = SHAPES.index(shape)
        return self[code_point]


_SHAPE_TABLE = _ShapeTable()


def slice_both_ends(length: int, limit: int) -> tuple[slice, slice]:
    """Return the slices of a prefix and a suffix with at most `limit` of `length` items."""
    head = min(length, limit - limit // 2)
    return slice(head), slice(max(head, length - limit // 2), length)


def mix_hashes(values: Hashes) -> Hashes:
    """Return 64-bit hashes in which each input bit affects the high bits."""
    values = values * _PRIME
    return (values ^ (values >> np.uint64(29))) * _PRIME


def canonicalize_segment(segment: str) -> str:
    """Return `segment` in NFC, without invisible characters, cut to MAX_SEGMENT_CHARACTERS."""
    text = unicodedata.normalize("NFC", segment).encode(errors="replace").decode()
    text = _INVISIBLE.sub("", _PLAIN_SPACE.sub(" ", text))
    head, tail = slice_both_ends(len(text), MAX_SEGMENT_CHARACTERS)
    return text[head] + text[tail]


def _to_code_points(text: str) -> Hashes:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)


class Characters:
    """Segments as one text, in which each has a line break before it and one after it."""

    def __init__(self, segments: Sequence[str]) -> None:
        self.segments = [canonicalize_segment(segment) for segment in segments]
        self.segment_count = len(segments)
        self.text = "".join(f"\n{segment}\n" for segment in self.segments)
        # [segments]
        self.lengths: Ints = np.array([len(segment) for segment in self.segments])
        self.starts: Ints = np.cumsum(self.lengths + 2) - self.lengths - 1
        # [characters]
        self.segment_indices: Ints = np.repeat(np.arange(len(segments)), self.lengths + 2)
        self.code_points = _to_code_points(self.text)
        shapes = self.text.translate(_SHAPE_TABLE).encode()
        self.shapes: Ints = np.frombuffer(shapes, np.uint8).astype(np.int64)
        self.is_in_word = self.shapes <= SHAPES.index(DIGIT)
        # [words]
        edges = np.flatnonzero(self.is_in_word[1:] != self.is_in_word[:-1]) + 1
        self.word_starts: Ints = edges[::2]
        self.word_lengths: Ints = edges[1::2] - edges[::2]
        self.word_segment_indices: Ints = self.segment_indices[self.word_starts]

    @cached_property
    def word_hashes(self) -> Hashes:
        """[words]: a hash of each word in lower case."""
        # İ is the only letter whose lower case is longer, which would shift every offset.
        letters = _to_code_points(self.text.replace("İ", "i").lower())[self.is_in_word]
        starts = np.cumsum(self.word_lengths) - self.word_lengths
        offsets = np.arange(len(letters)) - np.repeat(starts, self.word_lengths)
        return np.add.reduceat(mix_hashes(letters + (offsets.astype(np.uint64) << 24)), starts)
