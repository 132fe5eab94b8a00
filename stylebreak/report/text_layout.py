"""A document's text as the blocks of a page, with the excluded blocks in their positions."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from stylebreak.io.prose import Document, ExcludedBlock
from stylebreak.segmentation.segments import Segment

_MAX_GROUP_LENGTH = 12_000
"""In characters. The browser lays out only the groups that are near the viewport."""


class Span(NamedTuple):
    """Text of one segment. `segment` is its index if the segment starts here, else None."""

    text: str
    segment: int | None


class Paragraph(NamedTuple):
    """`excluded` has the runs of excluded blocks of one reason that precede the paragraph."""

    spans: list[Span]
    excluded: list[list[ExcludedBlock]]


class TextLayout:
    """Gives the paragraphs of consecutive ranges of segments, which are requested in order."""

    def __init__(self, document: Document, text: str, segments: Sequence[Segment]) -> None:
        self._text, self._segments = text, segments
        self._pending = document.excluded[::-1]

    def take_groups(self, indices: range) -> list[list[Paragraph]]:
        """Return the paragraphs of the segments at `indices`, in groups of bounded length."""
        groups: list[list[Paragraph]] = [[]]
        group_start = previous_end = self._segments[indices[0]].start
        for start, span in self._split_lines(indices):
            excluded = self.take_excluded(start)
            if excluded or not groups[0] or "\n" in self._text[previous_end:start]:
                if start - group_start > _MAX_GROUP_LENGTH:
                    groups.append([])
                    group_start = start
                groups[-1].append(Paragraph([], excluded))
            groups[-1][-1].spans.append(span)
            previous_end = start + len(span.text)
        return groups

    def take_excluded(self, offset: int | None = None) -> list[list[ExcludedBlock]]:
        """Return the remaining excluded blocks up to `offset`, or all, in runs of one reason."""
        blocks = []
        while self._pending and (offset is None or self._pending[-1].offset <= offset):
            blocks.append(self._pending.pop())
        return [list(run) for _, run in groupby(blocks, attrgetter("reason"))]

    def _split_lines(self, indices: range) -> Iterator[tuple[int, Span]]:
        for index in indices:
            segment = self._segments[index]
            start = segment.start
            for line in self._text[start : segment.end].split("\n"):
                if line or start == segment.start:
                    yield start, Span(line, index if start == segment.start else None)
                start += len(line) + 1
