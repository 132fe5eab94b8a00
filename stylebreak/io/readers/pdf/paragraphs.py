"""Joins the classified lines of a PDF into blocks."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median

from stylebreak.io.blocks import Block, Location
from stylebreak.io.exclusion import OUT_OF_FLOW_KINDS
from stylebreak.io.pages import ends_in_page_reference
from stylebreak.io.punctuation import (
    LIST_MARKER,
    UNSPACED_SCRIPT,
    ends_clause,
    ends_sentence,
    unwrap_lines,
)
from stylebreak.io.readers.pdf.layout import find_body_size
from stylebreak.io.readers.pdf.lines import LINE_END_HYPHEN, Line

_WORD_PUNCTUATION = ".,;:!?()[]\"'“”‘’«»"
_WRAP_WITHOUT_SPACE = re.compile(r"\n(?:(?<=\w[-–—/]\n)|(?<=\D[ (]-\n)(?=\d))")
"""A wrap after a dash, a slash or a minus sign."""
_DASH_BULLET = re.compile("^[–—] ")
_SPLIT_WORD = re.compile(rf"{LINE_END_HYPHEN}(\s?)(\w*)([^\s{LINE_END_HYPHEN}]*) ?")


def join_lines(pages: Sequence[list[Line]]) -> list[Block]:
    """Return the blocks of `pages`. Footnotes and headers follow the paragraph that they cut."""
    lines = [line for page in pages for line in page]
    flow = [line for line in lines if line.kind not in OUT_OF_FLOW_KINDS]
    layout = _Layout(flow)
    groups: list[list[Line]] = []
    for index, line in enumerate(flow):
        following = flow[min(index + 1, len(flow) - 1)]
        if not groups or layout.starts_paragraph(groups[-1], line, following):
            groups.append([])
        groups[-1].append(line)
    for page in pages:
        asides = sorted((x for x in page if x.kind in OUT_OF_FLOW_KINDS), key=lambda x: x.kind)
        groups += [list(group) for _, group in groupby(asides, lambda line: line.kind)]
    groups.sort(key=lambda group: group[0].page)
    blocks = [layout.build_block(group) for group in groups]
    _join_split_words(blocks, len(lines))
    return blocks


class _Layout:
    """A document's usual font size, line spacing and column width.

    It rewrites the lines' `left` and `right` as distances from their column's starting margin.
    """

    def __init__(self, lines: list[Line]) -> None:
        self._body_size = find_body_size(lines)
        widths = sorted(line.right - line.left for line in lines)
        self._width = widths[len(widths) * 4 // 5] if widths else 0
        # Ragged lines rarely fill the column, and a few wider ones may overflow it.
        column_widths = [width for width in widths if width <= 1.1 * self._width] or [0]
        self._max_width = column_widths[len(column_widths) * 19 // 20]
        self._step = self._measure_line_spacing(lines)
        self._has_wrap_spaces = _has_wrap_spaces(lines)
        for _, page in groupby(lines, lambda line: line.page):
            self._subtract_margins(list(page))
        self._max_spaced_right = max((x.right for x in lines if x.has_trailing_space), default=0)

    def starts_paragraph(self, paragraph: list[Line], line: Line, following: Line) -> bool:
        """Whether `line`, which precedes `following`, does not continue `paragraph`."""
        previous = paragraph[-1]
        if "tables" in (previous.kind, line.kind):
            return previous.kind != line.kind
        drop = previous.baseline - line.baseline
        is_same_page = previous.page == line.page
        if is_same_page and abs(drop) < 0.5 * line.size:
            return False  # two parts of one line
        is_below = is_same_page and drop > 0
        # A paragraph in a smaller font may keep the body's line spacing.
        is_body_step = abs(drop / (self._step * self._body_size) - 1) < 0.03
        if (
            is_below
            and drop > 1.22 * self._step * max(line.size, previous.size)
            and not is_body_step
        ):
            return True
        if ends_in_page_reference(previous.text):
            return True
        is_finished = ends_sentence(previous.text)
        is_lowercase = line.text[0].islower()
        shift = (line.left - previous.left) / line.size
        is_outdented = shift < -0.7 and len(paragraph) > 1
        if previous.text.endswith(LINE_END_HYPHEN) or (is_lowercase and not is_finished):
            return False
        # A wrapped line lacks its trailing space only if there is no room for it.
        lacks_space = not previous.has_trailing_space and previous.right < self._max_spaced_right
        if self._has_wrap_spaces and lacks_space and is_finished and not is_below:
            return True
        is_in_list_item = bool(LIST_MARKER.match(paragraph[0].text))
        is_in_parentheses = previous.text.rfind("(") > previous.text.rfind(")")
        may_start_item = (ends_clause(previous.text) or is_in_list_item) and not is_in_parentheses
        if may_start_item and LIST_MARKER.match(line.text):
            return True
        is_restyled = abs(line.size / previous.size - 1) > 0.08 or previous.is_bold != line.is_bold
        if is_restyled and (is_finished or (previous.is_bold and len(paragraph) <= 2)):
            return True
        if is_outdented and (is_below or is_finished):
            return True  # the end of a hanging or indented block
        if is_finished and self._has_first_line_indent(paragraph, line, following):
            return True
        is_hanging = len(paragraph) == 1 and (is_in_list_item or previous.left < 0.7 * line.size)
        is_hanging &= is_in_list_item or abs(following.left - line.left) < 1
        is_introduced = previous.text.endswith(":") or (
            len(paragraph) > 1 and line.text[0].isupper()
        )
        if shift > 0.7 and (is_introduced or (is_finished and not is_hanging)):
            return True
        return self._has_room(paragraph, line, is_finished)

    def build_block(self, lines: list[Line]) -> Block:
        """Return the block of `lines`. It keeps a line break only where the page changes."""
        pages = [(page, list(group)) for page, group in groupby(lines, lambda line: line.page)]
        texts = ["\n".join(map(self._get_text, group)) for _, group in pages]
        texts = [_WRAP_WITHOUT_SPACE.sub("", text) for text in texts]
        if len(lines) > 1 and lines[1].left - lines[0].left > 0.5 * lines[0].size:
            texts[0] = _DASH_BULLET.sub("• ", texts[0])  # dialogue has no hanging indent
        kind = lines[0].kind
        locations = tuple(Location(page=page) for page, _ in pages)
        return Block(
            "\n".join(texts if kind == "tables" else map(unwrap_lines, texts)),
            kind,
            locations[0],
            locations if kind != "tables" else (),
            indent=max(min(line.left for line in lines), 0) if kind == "prose" else 0,
            is_indent_ambiguous=len(lines) == 1 or abs(lines[-1].left - lines[-2].left) > 1,
            is_prominent=all(x.is_bold or x.size > 1.12 * self._body_size for x in lines),
            is_monospaced=all(line.is_monospaced for line in lines),
        )

    def _get_text(self, line: Line) -> str:
        if self._has_wrap_spaces and line.has_trailing_space:
            return line.text.replace(LINE_END_HYPHEN, "-") + " "
        return line.text

    def _measure_line_spacing(self, lines: list[Line]) -> float:
        """Return the usual distance between a paragraph's baselines, in font sizes."""
        steps, wrap_steps = [], []
        for first, second in pairwise(lines):
            step = (first.baseline - second.baseline) / second.size
            if first.page == second.page and step > 0.5:
                steps.append(step)
                if first.right - first.left > 0.85 * self._width and not ends_sentence(first.text):
                    wrap_steps.append(step)
        if len(wrap_steps) > 2:
            return median(wrap_steps)
        return sorted(steps)[len(steps) // 4] if steps else 1

    def _has_first_line_indent(self, paragraph: list[Line], line: Line, following: Line) -> bool:
        """Whether `line` has the indent of the block `paragraph`, but wraps back to the margin."""
        is_aligned = all(abs(other.left - line.left) < 1 for other in (paragraph[0], paragraph[-1]))
        is_wrapped = line.right > 0.8 * self._max_width and not ends_sentence(line.text)
        return is_aligned and is_wrapped and following.left < line.left - 0.7 * line.size

    def _has_room(self, paragraph: list[Line], line: Line, is_finished: bool) -> bool:
        """Whether the first word of `line` would have fitted at the end of `paragraph`."""
        previous = paragraph[-1]
        if is_finished and line.first_word_width:
            word_width, width = line.first_word_width + 0.5 * line.size, self._max_width
        else:
            word_length = 1 if UNSPACED_SCRIPT.match(line.text) else len(line.text.split()[0])
            word_width = (line.right - line.left) * (word_length + 2) / len(line.text)
            width = 0.9 * self._width
        # An indented block may be indented on both sides.
        right_indent = max(min(previous.left, line.left), 0)
        return previous.right + word_width < width - right_indent

    def _subtract_margins(self, page: list[Line]) -> None:
        if 2 * sum(line.is_right_to_left for line in page) > len(page):
            for line in page:
                line.left, line.right = -line.right, -line.left
        long_lines = [line for line in page if line.right - line.left > 0.6 * self._width]
        margins = sorted(line.left for line in long_lines or page)
        for line in page:
            index = bisect_left(margins, line.left - 0.9 * self._width)
            margin = min(margins[min(index, len(margins) - 1)], line.left)
            line.left, line.right = line.left - margin, line.right - margin


def _has_wrap_spaces(lines: list[Line]) -> bool:
    """Whether the file draws the space at line wraps, and none at most ends of paragraphs."""
    wraps, sentence_ends = [], []
    for line, following in pairwise(lines):
        if line.text[-1].isalpha() and following.text[0].islower():
            wraps.append(line.has_trailing_space)
        elif ends_sentence(line.text):
            sentence_ends.append(line.has_trailing_space)
    return sum(wraps) > 0.7 * len(wraps) and sum(sentence_ends) < 0.8 * len(sentence_ends)


def _join_split_words(blocks: list[Block], line_count: int) -> None:
    """Rejoin words at line-end hyphens, following each word's spelling elsewhere in `blocks`."""
    text = " ".join(block.text for block in blocks).lower()
    splits = list(_SPLIT_WORD.finditer(text))
    if not splits:
        return
    words = {word.strip(_WORD_PUNCTUATION) for word in set(text.split())}

    def get_parts(match: re.Match[str]) -> tuple[str, str]:
        context = match.string[max(match.start() - 40, 0) : match.start()]
        return re.split(r"\W", context)[-1].lower(), match[2].lower()

    # Without automatic hyphenation, which word processors leave off, every hyphen is the author's.
    known_count = sum("".join(get_parts(match)) in words for match in splits)
    is_hyphenated = known_count > 0.25 * len(splits) or len(splits) > 1 + 0.06 * line_count

    def join_word(match: re.Match[str]) -> str:
        parts = get_parts(match)
        is_one_word = "-".join(parts) not in words and (
            "".join(parts) in words or (is_hyphenated and match[2].islower())
        )
        separator = "\n" if match[1] == "\n" else " " * match[0].endswith(" ")
        return "-" * (not is_one_word) + match[2] + match[3] + separator

    for block in blocks:
        block.text = _SPLIT_WORD.sub(join_word, block.text)
