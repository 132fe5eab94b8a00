"""Stylometric features of punctuation, case, spacing and word length, for any language."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from stylebreak.features.characters import MARKS, SHAPES, Characters, Floats, Ints

_LETTER = "aAx"
_OPENING = "\"‘“«„'"
_CLOSING = "\"’”»'"
_MARK_NAMES = [
    "full stops",
    "commas",
    "semicolons",
    "colons",
    "exclamation marks",
    "question marks",
    "straight apostrophes",
    "straight double quotes",
    "opening single quotes",
    "curly apostrophes",
    "curly quotes (“)",
    "curly quotes (”)",
    "guillemets («)",
    "guillemets (»)",
    "low quotes („)",
    "opening parentheses",
    "closing parentheses",
    "opening brackets",
    "closing brackets",
    "hyphens",
    "en dashes",
    "em dashes",
    "ellipsis characters",
    "asterisks",
    "slashes",
    "ampersands",
    "percent signs",
    "dollar signs",
    "underscores",
    "greater-than signs",
    "hash signs",
    "equals signs",
    "plus signs",
    "tildes",
]

# A pattern is a sequence of one to three characters, each from a set of SHAPES.
_PATTERNS: dict[str, tuple[str, ...]] = {
    **{name: (mark,) for name, mark in zip(_MARK_NAMES, MARKS, strict=True)},
    "lower-case letters": ("a",),
    "capital letters": ("A",),
    "combining accents": ("m",),
    "digits": ("0",),
    "unusual spaces": ("w",),
    "rare punctuation marks": ("p",),
    "symbols and emoji": ("@",),
    "double spaces": (" ", " "),
    "spaces before a comma or full stop": (" w", ",."),
    "spaces before : ; ! or ?": (" w", ":;!?"),
    "commas with no space after": (",", _LETTER),
    "repeated ! or ?": ("!?", "!?"),
    "double hyphens": ("-", "-"),
    "capitals in a row": ("A", "A"),
    "punctuation inside a closing quote": (".,!?", _CLOSING),
    "punctuation outside a closing quote": (_CLOSING, ".,"),
    "starts in lower case": ("\n", "a"),
    "starts with a capital": ("\n", "A"),
    "starts with a quote": ("\n", _OPENING),
    "starts with a dash or bullet": ("\n", "-–—*>p"),
    "starts with a bracket": ("\n", "(["),
    "starts with a digit": ("\n", "0"),
    "ends with a full stop": (".", "\n"),
    "ends with a question mark": ("?", "\n"),
    "ends with an exclamation mark": ("!", "\n"),
    "ends with no punctuation": (_LETTER + "0", "\n"),
    "ends with a quote": (_CLOSING, "\n"),
    "ends with a bracket": (")]", "\n"),
    "ends with a colon, comma or dash": (":;,-–—", "\n"),
    "runs of three dots": (".", ".", "."),
    "runs of two dots": (_LETTER, ".", "."),
    "sentences that start in lower case": (".!?", " ", "a"),
    "sentences that start with a capital": (".!?", " ", "A"),
    "double spaces after a sentence": (".!?", " ", " "),
    "full stops with no space after": ("ax", ".", _LETTER),
    "capitalised words inside a sentence": ("a,", " ", "A"),
    "contractions with a straight apostrophe": (_LETTER, "'", _LETTER),
    "contractions with a curly apostrophe": (_LETTER, "’", _LETTER),
    "hyphenated words": (_LETTER, "-", _LETTER),
    "spaced hyphens": (" ", "-", " "),
    "spaced dashes": (" ", "–—", " "),
    "unspaced dashes": (_LETTER, "–—", _LETTER),
    "one-letter words in lower case": (" \n", "a", " '’"),
    "one-letter words in capitals": (" \n", "A", " '’"),
    "separators inside numbers": ("0", ",.", "0"),
    "a full stop after another mark at the end": ("!?.:…" + _CLOSING, ".", "\n"),
}
_LONGEST_WORD = 11
NAMES = (
    *_PATTERNS,
    "words of 1 letter",
    *(f"words of {length} letters" for length in range(2, _LONGEST_WORD)),
    f"words of {_LONGEST_WORD} letters or more",
)
WIDTH = 2 * len(NAMES) + 5


def _encode_shapes(shapes: Sequence[str]) -> int:
    """Return the number in base len(SHAPES) whose digits are `shapes`, from the lowest."""
    return sum(SHAPES.index(shape) * len(SHAPES) ** offset for offset, shape in enumerate(shapes))


def _build_pattern_table(length: int) -> Ints:
    """Map the code of each sequence of `length` shapes to its index in NAMES, or to len(NAMES)."""
    table = np.full(len(SHAPES) ** length, len(NAMES))
    for index, pattern in enumerate(_PATTERNS.values()):
        if len(pattern) == length:
            table[[_encode_shapes(shapes) for shapes in product(*pattern)]] = index
    return table


_PATTERN_TABLES = [_build_pattern_table(length) for length in (1, 2, 3)]


def count_stylometry(text: Characters) -> Ints:
    """Return [segments, len(NAMES)]: the number of occurrences of each feature."""
    column_count = len(NAMES) + 1  # the last column counts the sequences that match no pattern
    word_columns = len(_PATTERNS) - 1 + np.minimum(text.word_lengths, _LONGEST_WORD)
    bins = [text.word_segment_indices * column_count + word_columns]
    codes = np.zeros(len(text.shapes) + 1, np.int64)
    for offset, table in enumerate(_PATTERN_TABLES):
        codes = codes[:-1] + text.shapes[offset:] * len(SHAPES) ** offset
        bins.append(text.segment_indices[: len(codes)] * column_count + table[codes])
    counts = np.bincount(np.concatenate(bins), minlength=text.segment_count * column_count)
    return counts.reshape(text.segment_count, column_count)[:, :-1]


def measure_stylometry(text: Characters) -> Floats:
    """Return [segments, WIDTH]: each feature as a count and as a rate, then five sizes."""
    counts = count_stylometry(text)
    word_counts = counts[:, len(_PATTERNS) :].sum(1) + 1
    sentence_counts = counts[:, [MARKS.index(mark) for mark in ".!?"]].sum(1) + 1
    lengths = text.lengths + 1
    sizes = [
        np.log(lengths),
        np.sqrt(lengths),
        np.log(word_counts),
        np.log(lengths / word_counts),
        np.log(word_counts / sentence_counts),
    ]
    rates = np.sqrt(counts / word_counts[:, None])
    return np.column_stack([np.log1p(counts), rates, *sizes]).astype(np.float32)
