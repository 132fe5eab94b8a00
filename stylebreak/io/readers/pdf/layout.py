"""Recognises the lines of a PDF that lie outside the body: by position, never by size alone."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from stylebreak.io.pages import find_running_lines, is_line_numbering
from stylebreak.io.punctuation import ends_sentence
from stylebreak.io.readers.pdf.lines import Line

_MAX_NOTE_BASELINE = 300
_NOTE_START = re.compile(r"\[?(\d{1,3}(?!\d)|[*†‡])(?P<punctuation>[.)\]] )?\s*(?=\D|$)")


def classify_lines(pages: Sequence[list[Line]]) -> None:
    """Set the `kind` of line numbers, page headers, footnotes and table rows in `pages`."""
    _mark_line_numbers(pages)
    _mark_page_headers(pages)
    body_size = find_body_size(line for page in pages for line in page)
    is_note_open = False
    for page in pages:
        is_note_open = _mark_footnotes(_get_body(page), body_size, is_note_open)
        _mark_tables(_get_body(page))


def find_body_size(lines: Iterable[Line]) -> float:
    """Return the `size` of most of the prose in `lines`."""
    lengths: Counter[float] = Counter()
    for line in lines:
        if line.kind == "prose":
            lengths[round(line.size, 1)] += len(line.text)
    return max(lengths.most_common(1)[0][0], 0.1) if lengths else 1


def _get_body(page: list[Line]) -> list[Line]:
    return [line for line in page if line.kind == "prose"]


def _mark_line_numbers(pages: Sequence[list[Line]]) -> None:
    """Mark consecutive numbers in the margin, detaching those that share a line with text."""
    candidates = [_find_margin_numbers(page) for page in pages]
    numbers = [number for page in candidates for number, _ in page]
    numbered_pages = [page for page, numbered in zip(pages, candidates, strict=True) if numbered]
    line_count = sum(not line.text.isdecimal() for page in numbered_pages for line in page)
    if not is_line_numbering(numbers, line_count):
        return
    for page, page_candidates in zip(pages, candidates, strict=True):
        for number, line in page_candidates:
            if edge := line.edge_number:
                page.append(replace(line, text=str(number), kind="line-numbers"))
                line.text, line.has_columns = edge.remaining_text, False
                line.left, line.right = edge.remaining_left, edge.remaining_right
            else:
                line.kind = "line-numbers"


def _find_margin_numbers(page: list[Line]) -> list[tuple[int, Line]]:
    extents = [
        (edge.remaining_left, edge.remaining_right) if edge else (line.left, line.right)
        for line in page
        for edge in [line.edge_number]
        if not line.text.isdecimal()
    ]
    if not extents:
        return []
    outlier_count = len(extents) // 10
    left = sorted(left for left, _ in extents)[outlier_count]
    right = sorted(right for _, right in extents)[-1 - outlier_count]
    numbers = []
    for line in page:
        if edge := line.edge_number:
            if edge.box.right < left or edge.box.left > right:
                numbers.append((edge.value, line))
        elif re.fullmatch(r"\d{1,5}", line.text) and (line.right < left or line.left > right):
            numbers.append((int(line.text), line))
    return numbers


def _mark_page_headers(pages: Sequence[list[Line]]) -> None:
    bodies = [sorted(_get_body(page), key=lambda line: -line.baseline) for page in pages]
    running = find_running_lines([[line.text for line in body] for body in bodies])
    for body, indices in zip(bodies, running, strict=True):
        for index in indices:
            body[index].kind = "page-headers"


def _mark_footnotes(lines: list[Line], body_size: float, is_note_open: bool) -> bool:
    """Mark the notes at the foot of each column, and remove their markers from the body.

    Args:
        lines: The prose lines of one page.
        body_size: The size of the document's body text.
        is_note_open: Whether the previous page's last note ended in mid-sentence.

    Returns:
        The value of `is_note_open` for the next page.
    """
    cited = {marker for line in lines for marker, _ in line.superscripts}
    notes: list[Line] = []
    start = 0
    for stop in range(1, len(lines) + 1):
        if stop == len(lines) or lines[stop].baseline > lines[stop - 1].baseline + 3 * body_size:
            notes += _find_column_notes(lines[start:stop], cited, body_size, is_note_open)
            start = stop
    markers = {match[1] for line in notes if (match := _NOTE_START.match(line.text))}
    for line in notes:
        line.kind = "footnotes"
    for line in _get_body(lines):
        for marker, distance in line.superscripts:
            head, tail = line.text[:-distance], line.text[-distance:]
            if marker in markers and head and tail.startswith(marker):
                line.text = head.rstrip() + tail[len(marker) :]
    return bool(notes) and not ends_sentence(notes[-1].text) and len(notes[-1].text) > 60


def _find_column_notes(
    lines: list[Line], cited: set[str], body_size: float, is_note_open: bool
) -> list[Line]:
    small_start = len(lines)
    while small_start and lines[small_start - 1].size < 0.96 * body_size:
        small_start -= 1
    if is_note_open and small_start:
        return lines[small_start:]
    for index in range(1, len(lines)):
        line = lines[index]
        is_small = index >= small_start > 0
        if is_small and line.is_below_rule:
            return lines[index:]
        if match := _NOTE_START.match(line.text):
            is_raised = (match[1], len(line.text)) in line.superscripts
            is_set_apart = lines[index - 1].baseline - line.baseline > 1.45 * line.size
            # A number on the baseline may instead start a list item or a sentence.
            is_text = match["punctuation"] or line.text[match.end() :][:1].islower()
            is_marker = (is_set_apart or index == small_start) and (
                match[1] in cited or not is_text
            )
            if is_small and (is_raised or is_marker):
                return lines[index:]
            # In the body's size, a note must be cited, low on the page, and followed only by notes.
            is_cited = is_raised and match[1] in cited and line.baseline < _MAX_NOTE_BASELINE
            if is_cited and all(
                _NOTE_START.match(second.text)
                or first.baseline - second.baseline < 1.45 * line.size
                for first, second in pairwise(lines[index:])
            ):
                return lines[index:]
    return []


def _mark_tables(lines: list[Line]) -> None:
    """Mark each line with columns that is near another, and the wrapped cell text between them."""
    rows = [index for index, line in enumerate(lines) if line.has_columns]
    for first, second in pairwise(rows):
        between = lines[first + 1 : second]
        if len(between) <= 3 and all(len(line.text) < 40 for line in between):
            for line in lines[first : second + 1]:
                line.kind = "tables"
