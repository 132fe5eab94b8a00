"""Summary statistics of a body of text, by which a model and a level are selected."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stylebreak.config.manifest import Profile
from stylebreak.features.characters import Characters
from stylebreak.features.stylometry import count_stylometry

T = TypeVar("T")
_MAX_SEGMENTS = 64
_SIZE_TRAIT_COUNT, _SIZE_WEIGHT = 5, 0.25
_MAX_Z_SCORE = 4
_MIN_SIZE_SPREAD = 0.2
"""Simulated training data is more uniform in its lengths than the real text that it stands for."""


def sample_evenly(items: Sequence[T], count: int) -> list[T]:
    """Return at most `count` of `items`, evenly spaced."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def measure_traits(documents: Iterable[Sequence[str]]) -> NDArray:
    """Measure each document's sizes and stylometric rates. Saved profiles depend on their order.

    Args:
        documents: Lists of segments. A document with fewer than two is skipped.

    Returns:
        [documents, traits]: five logarithmic sizes, then the square roots of the rates per word.
    """
    traits = []
    for segments in documents:
        if len(segments) > 1:
            text = Characters(segments[:_MAX_SEGMENTS])
            word_count, log_lengths = len(text.word_starts) + 1, np.log(text.lengths + 1)
            sizes = [
                np.log(len(segments)),
                log_lengths.mean(),
                log_lengths.std(),
                log_lengths.min(),
                np.log(word_count),
            ]
            rates = count_stylometry(text).sum(0) / word_count
            traits.append(np.concatenate([sizes, np.sqrt(rates)]))
    return np.array(traits)


def fit_profile(traits: NDArray) -> Profile:
    """Summarise `traits`, [documents, traits], by each trait's mean and standard deviation."""
    return Profile(
        mean=traits.mean(0).round(4).tolist(), spread=(traits.std(0) + 0.01).round(4).tolist()
    )


def measure_distance(profile: Profile, traits: NDArray) -> float:
    """Measure how far some documents are from a profile.

    Args:
        profile: Of a model's training text.
        traits: [documents, traits], from `measure_traits`.

    Returns:
        A weighted mean of the squared z-scores of the documents' average traits.
    """
    spread = np.array(profile.spread)
    spread[:_SIZE_TRAIT_COUNT] = spread[:_SIZE_TRAIT_COUNT].clip(_MIN_SIZE_SPREAD)
    z_scores = ((traits - profile.mean) / spread).clip(-_MAX_Z_SCORE, _MAX_Z_SCORE)
    sizes, rates = np.split(z_scores.mean(0) ** 2, [_SIZE_TRAIT_COUNT])  # [5], [traits - 5]
    return float(_SIZE_WEIGHT * sizes.mean() + (1 - _SIZE_WEIGHT) * rates.mean())
