"""The countable features that differ between two sets of segments, whatever their typography."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

import numpy as np

from stylebreak.features.typography import normalize_typography
from stylebreak.pipeline.profile import sample_evenly

_MAX_DIFFERENCE_COUNT = 5
_MIN_G_STATISTIC = 6.63
"""Chance exceeds this one time in a hundred, for one feature."""
_MAX_SAMPLE_LENGTH = 100_000
_FREQUENT_WORD_COUNT, _MAX_FREQUENT_WORD_LENGTH = 40, 6
_MIN_SEGMENTS_WITH_WORD = 3
_CONTEXT_LENGTH = 32
_WORD = re.compile(r"[^\W\d_]+")
_PATTERNS = {
    label: re.compile(pattern)
    for label, pattern in {
        "sentence endings": r"[.!?。！？؟](?![\w.!?])",
        "commas": r"[,،，、](?!\d)",
        "semicolons": "[;؛；]",
        "colons": r"[:：](?![\d/])",
        "exclamation marks": "[!！]",
        "question marks": "[?؟？]",
        "parentheses": r"[(（]",
        "quotation marks": '["“”„«»]',
        "apostrophes inside words": r"\b\w+['’]\w+",
        "hyphens and dashes": "[-–—]+",
        "ellipses": r"\.\.\.|…",
        "numbers": r"\d+(?:[.,:]\d+)*",
        "sentences that start in lower case": r"[.!?](?<=\w{4}.) [a-zà-öø-ÿа-я]\w*",
        "capitalised words inside a sentence": r"(?<=[a-zà-öø-ÿа-я,] )[A-ZÀ-ÖА-Я]\w+",
        "words of 8 letters or more": r"\b[^\W\d_]{8,}",
    }.items()
}
"""Counted in normalised text. They also match common typography, to find examples in the source."""


class Difference(NamedTuple):
    """A feature with its rates per 100 words on two sides.

    `example` has the text before, of and after one occurrence on the side with the higher rate.
    """

    feature: str
    first_rate: float
    second_rate: float
    example: tuple[str, str, str] | None


class _Counts(NamedTuple):
    features: Counter[str]
    words: Counter[str]
    """Lower-case words only, which leaves out names."""
    word_count: int


class StyleContrast:
    """Compares sets of a document's segments. Each segment is counted at most once."""

    def __init__(self, segments: Sequence[str]) -> None:
        self._segments = segments
        self._counts: dict[int, _Counts] = {}

    def take_nearest(self, indices: Sequence[int], max_length: int) -> Sequence[int]:
        """Return the prefix of `indices` that first reaches `max_length` characters."""
        lengths = accumulate(len(self._segments[index]) for index in indices)
        return indices[: 1 + len(list(takewhile(lambda length: length < max_length, lengths)))]

    def compare(self, first: Sequence[int], second: Sequence[int]) -> list[Difference]:
        """Return the features whose rates differ most significantly, by a G-test on their counts.

        Args:
            first: The indices of the segments on one side. A long side is sampled evenly.
            second: Those on the other side.
        """
        sides = [self._sample_segments(first), self._sample_segments(second)]
        totals = [self._sum_counts(side) for side in sides]
        frequent = (totals[0].words + totals[1].words).most_common(_FREQUENT_WORD_COUNT)
        words = [word for word, _ in frequent if self._is_widespread(word, [*sides[0], *sides[1]])]
        counts = np.array(
            [[t.features[name] for name in _PATTERNS] + [t.words[w] for w in words] for t in totals]
        )  # [2, features]
        word_counts = np.array([[max(total.word_count, 1)] for total in totals])
        expected = counts.sum(0) * word_counts / word_counts.sum()
        statistics = 2 * (counts * np.log(counts.clip(1e-9) / expected.clip(1e-9))).sum(0)
        rates = 100 * counts / word_counts
        features = [*_PATTERNS.items(), *((f"the word “{w}”", rf"\b{w}\b") for w in words)]
        differences = []
        for index in np.argsort(-statistics, kind="stable")[:_MAX_DIFFERENCE_COUNT]:
            if statistics[index] >= _MIN_G_STATISTIC:
                label, pattern = features[index]
                example = self._find_example(re.compile(pattern), sides[rates[:, index].argmax()])
                differences.append(Difference(label, rates[0, index], rates[1, index], example))
        return differences

    def _sample_segments(self, indices: Sequence[int]) -> Sequence[int]:
        length = sum(len(self._segments[index]) for index in indices)
        return sample_evenly(indices, -(-len(indices) * _MAX_SAMPLE_LENGTH // max(length, 1)))

    def _count_segment(self, index: int) -> _Counts:
        if index not in self._counts:
            text = normalize_typography(self._segments[index])
            features = Counter(
                {name: len(regex.findall(text)) for name, regex in _PATTERNS.items()}
            )
            words = Counter(_WORD.findall(text.replace("'", "")))
            short_words = {
                word: count
                for word, count in words.items()
                if len(word) <= _MAX_FREQUENT_WORD_LENGTH and (word == word.lower() or word == "I")
            }
            self._counts[index] = _Counts(features, Counter(short_words), words.total())
        return self._counts[index]

    def _sum_counts(self, indices: Iterable[int]) -> _Counts:
        features, words, word_count = Counter[str](), Counter[str](), 0
        for counts in map(self._count_segment, indices):
            features.update(counts.features)
            words.update(counts.words)
            word_count += counts.word_count
        return _Counts(features, words, word_count)

    def _is_widespread(self, word: str, indices: Sequence[int]) -> bool:
        """A word that only one or two segments use reflects their subject."""
        return sum(word in self._counts[i].words for i in indices) >= _MIN_SEGMENTS_WITH_WORD

    def _find_example(
        self, regex: re.Pattern, indices: Iterable[int]
    ) -> tuple[str, str, str] | None:
        for text in (self._segments[index] for index in indices):
            if match := regex.search(text):
                start, end = match.span()
                before = text[max(start - _CONTEXT_LENGTH, 0) : start]
                after = text[end : end + _CONTEXT_LENGTH]
                if start > _CONTEXT_LENGTH:
                    before = "…" + before.split(" ", 1)[-1]
                if end + _CONTEXT_LENGTH < len(text):
                    after = after.rsplit(" ", 1)[0] + "…"
                return before, match[0][:_CONTEXT_LENGTH], after
        return None
