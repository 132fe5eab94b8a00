"""From a text or a document to its segments, each with its offsets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import Literal

from stylebreak.config.limits import MAX_SEGMENTS, require_at_most
from stylebreak.errors import prefix_errors
from stylebreak.io.paragraphs import find_paragraphs, get_newline, require_few_lines
from stylebreak.io.prose import Document
from stylebreak.io.punctuation import unwrap_lines
from stylebreak.io.text import read_text
from stylebreak.segmentation.sentences import detect_language, find_sentence_ends

Unit = Literal["lines", "paragraphs", "sentences"]
DocumentUnit = Literal["lines", "paragraphs", "sentences", "sections"]
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Segment:
    """`start` and `end` are character offsets. `text` is that slice, with wrapped lines joined."""

    text: str
    start: int
    end: int


def split(text: str, unit: Unit = "lines", language: str | None = None) -> list[Segment]:
    """Split `text` into segments that cover all of it except whitespace.

    Args:
        text: Plain text. No exclusion rule is applied.
        unit: "lines" takes each non-blank line as it is, as PAN does.
        language: The ISO 639-1 code whose sentence rules apply. By default it is detected.

    Returns:
        The segments in order.

    Raises:
        TooLargeError: There are more than MAX_LINES lines or MAX_SEGMENTS segments.
    """
    require_few_lines(text)
    if unit == "lines":
        return [Segment(text[start:end], start, end) for start, end in _collect(_find_lines(text))]
    return _build_segments(text, _find_paragraph_spans(text), unit, language)


def split_document(
    document: Document, unit: DocumentUnit, language: str | None = None
) -> list[Segment]:
    """Split the running text of `document`, keeping the paragraphs that its reader found.

    Args:
        document: A reader's result.
        unit: "sections" starts a segment at each heading. "lines" equals "paragraphs".
        language: The ISO 639-1 code whose sentence rules apply. By default it is detected.

    Returns:
        The segments in order, with offsets in `document.text`.

    Raises:
        TooLargeError: There are more than MAX_SEGMENTS segments.
    """
    text = document.text
    if unit == "sections":
        offsets = [0, *(heading.offset for heading in document.headings), len(text)]
        return _build_segments(text, _trim_spans(text, pairwise(offsets)), unit, language)
    return _build_segments(text, _find_lines(text), unit, language)


def read_segments(path: Path, unit: Unit = "lines") -> list[str]:
    """Return the texts of the segments that `split` finds in the text file at `path`."""
    with prefix_errors(path):
        return [segment.text for segment in split(read_text(path), unit)]


def require_few_segments(count: int) -> None:
    """Raise TooLargeError if `count` exceeds MAX_SEGMENTS."""
    require_at_most(count, MAX_SEGMENTS, "segments")


def _build_segments(
    text: str, spans: Iterable[Span], unit: DocumentUnit, language: str | None
) -> list[Segment]:
    if unit == "sentences":
        spans = _find_sentences(text, spans, language or detect_language(text))
    return [Segment(unwrap_lines(text[start:end]), start, end) for start, end in _collect(spans)]


def _collect(spans: Iterable[Span]) -> list[Span]:
    spans = list(islice(spans, MAX_SEGMENTS + 1))
    require_few_segments(len(spans))
    return spans


def _trim_spans(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Yield each span without its outer whitespace, unless it is blank."""
    for start, end in spans:
        substring = text[start:end]
        if stripped := substring.strip():
            start += len(substring) - len(substring.lstrip())
            yield start, start + len(stripped)


def _find_lines(text: str) -> Iterator[Span]:
    return _trim_spans(text, map(re.Match.span, re.finditer(f"[^{get_newline(text)}]+", text)))


def _find_paragraph_spans(text: str) -> Iterator[Span]:
    lines = text.split(get_newline(text))
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    spans = ((offsets[start], offsets[stop]) for _, start, stop in find_paragraphs([lines]))
    return _trim_spans(text, spans)


def _find_sentences(text: str, paragraphs: Iterable[Span], language: str) -> Iterator[Span]:
    for start, end in paragraphs:
        offsets = chain([start], find_sentence_ends(text, start, end, language))
        yield from _trim_spans(text, pairwise(offsets))
