"""Random ciphers, which stand in for the languages that the training data lacks."""

import string
from collections.abc import Sequence

from numpy.random import Generator

from stylebreak.training.grouping import choose_item

_ALPHABET_STARTS = (0x430, 0x561, 0x10D0, 0x5D0, 0x915)  # Cyrillic to Devanagari
_NEW_ALPHABET_PROBABILITY, _RESPELLING_PROBABILITY = 0.05, 0.07


def augment_spelling(segments: Sequence[str], rng: Generator) -> list[str]:
    """Return `segments`, unchanged in most calls."""
    draw = rng.random()
    if draw < _NEW_ALPHABET_PROBABILITY:
        letters = "".join(map(chr, choose_item(_ALPHABET_STARTS, rng) + rng.permutation(26)))
        table = str.maketrans(string.ascii_letters, letters + letters.upper())
        return [segment.translate(table) for segment in segments]
    if draw < _NEW_ALPHABET_PROBABILITY + _RESPELLING_PROBABILITY:
        return _respell_segments(segments, rng)
    return list(segments)


def _respell_segments(segments: Sequence[str], rng: Generator) -> list[str]:
    """Replace some letters by one or two others, as in a related language.

    Common n-grams of such a language look rare to the model, so any two segments seem similar.
    """
    letters = list(string.ascii_lowercase)
    spelling = {
        old: "".join(rng.choice(letters, 1 + (rng.random() < 0.25)))
        for old in rng.choice(letters, rng.integers(3, 27), replace=False)
    }
    capitals = {old.upper(): new.capitalize() for old, new in spelling.items()}
    table = str.maketrans(spelling | capitals)
    return [segment.translate(table) for segment in segments]
