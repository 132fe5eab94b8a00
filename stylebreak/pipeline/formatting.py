"""Shifts of typographic convention. They suggest pasting, and are no evidence of authorship."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

_CONVENTIONS: dict[str, dict[str, str]] = {
    "quotes": {
        "straight": r'"(?<![^\s(\[]")(?=\w)',
        "curly": r"“(?<![^\s(\[]“)(?=\w)",
        "low": "„",
        "guillemets": "«",
    },
    "apostrophes": {"straight": r"'(?<=\w')(?=\w)", "curly": r"’(?<=\w’)(?=\w)"},
    "dashes": {
        "unspaced em dash": r"—(?<=\w—)(?=\w)",
        "spaced em dash": r"—(?<=\w\s—)(?=\s)",
        "spaced en dash": r"–(?<=[^\W\d]\s–)(?=\s)",
        "spaced hyphen": r"-(?<=[^\W\d]\s-)(?=\s)",
        "double hyphen": r"--(?<!---)(?!-)",
    },
    "ellipses": {"three dots": r"\.\.\.+", "spaced dots": r"\. \. \.", "one character": "…"},
    "spacing": {
        "one space after a sentence": r"[.!?](?<=[^\W\dA-Z]{3}.) (?=[^\W\da-z])",
        "two spaces after a sentence": r"[.!?](?<=[^\W\dA-Z]{3}.)  (?=[^\W\da-z])",
        "no space after a sentence": r"[.!?](?<=[a-z]{3}.)(?=[A-Z][a-z])",
    },
}
"""The pattern of each variant of each convention. Literals come first, for the regex's speed."""
_MIN_OCCURRENCES = {"spacing": 3}
_DEFAULT_MIN_OCCURRENCES = 2
_MIN_DOMINANT_SHARE = 0.8


@dataclass(frozen=True)
class FormattingChange:
    """A point where one convention's variant replaces another.

    Attributes:
        kind: quotes, apostrophes, dashes, ellipses or spacing.
        before: The earlier variant.
        after: The later variant.
        previous_segment: The index of the last segment with the earlier variant.
        segment: The index of the first segment with the later variant.
    """

    kind: str
    before: str
    after: str
    previous_segment: int
    segment: int


class _Usage(NamedTuple):
    segment: int
    variant: str
    occurrence_count: int


def find_formatting_changes(segments: Sequence[str]) -> list[FormattingChange]:
    """Return the changes in document order.

    A segment that mixes variants is ignored, and so is a run with too few occurrences.
    """
    changes = []
    for kind, patterns in _CONVENTIONS.items():
        minimum = _MIN_OCCURRENCES.get(kind, _DEFAULT_MIN_OCCURRENCES)
        usages = _find_usages(segments, patterns)
        runs = [list(run) for _, run in groupby(usages, attrgetter("variant"))]
        runs = [run for run in runs if sum(usage.occurrence_count for usage in run) >= minimum]
        changes += [
            FormattingChange(kind, last.variant, first.variant, last.segment, first.segment)
            for (*_, last), (first, *_) in pairwise(runs)
            if last.variant != first.variant
        ]
    return sorted(changes, key=attrgetter("segment"))


def _find_usages(segments: Sequence[str], patterns: Mapping[str, str]) -> Iterator[_Usage]:
    """Yield the dominant variant of each segment that has one."""
    compiled = {variant: re.compile(pattern) for variant, pattern in patterns.items()}
    for index, text in enumerate(segments):
        counts = Counter({name: len(regex.findall(text)) for name, regex in compiled.items()})
        variant, count = counts.most_common(1)[0]
        if count and count >= _MIN_DOMINANT_SHARE * counts.total():
            yield _Usage(index, variant, count)
