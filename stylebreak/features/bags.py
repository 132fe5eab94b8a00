"""The n-gram encoder's input: a weighted bag of hashed n-grams for each segment or pair."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stylebreak.config.encoders import NgramSettings
from stylebreak.features.characters import Characters
from stylebreak.features.ngrams import NgramCounts, count_ngrams


class NgramBags:
    def __init__(self, settings: NgramSettings, tokenizer: None) -> None:
        self.settings = settings

    def __call__(self, segments: Sequence[str], level_index: int) -> list[dict[str, NDArray]]:
        """Return the arguments of one call of `NgramEncoder.forward`, which embeds all bags."""
        counts = count_ngrams(Characters(segments), self.settings.families)
        bag_count = len(segments) - self.settings.reads_pairs
        if self.settings.reads_pairs:
            counts = _merge_adjacent_segments(counts, bag_count)
        # numpy's stable sort is a radix sort for types of up to 16 bits.
        order = np.argsort(counts.segment.astype(np.min_scalar_type(bag_count)), kind="stable")
        return [
            {
                "ids": counts.ngram[order] % self.settings.buckets,
                "weights": (1 + np.log(counts.frequency[order])).astype(np.float32),
                "bag_sizes": np.bincount(counts.segment, minlength=bag_count),
            }
        ]


def _merge_adjacent_segments(counts: NgramCounts, boundary_count: int) -> NgramCounts:
    """List each n-gram once per boundary, with an odd id if it occurs on both sides, else even."""
    keys = counts.ngram * boundary_count + counts.segment
    sides = [keys[counts.segment < boundary_count], keys[counts.segment > 0] - 1]
    distinct_keys, side_counts = np.unique(np.concatenate(sides), return_counts=True)
    ngram, boundary = np.divmod(distinct_keys, boundary_count)
    return NgramCounts(2 * ngram + side_counts - 1, boundary, np.ones_like(side_counts))
