"""Assembles blocks from the stream of text runs that a markup reader produces."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from stylebreak.config.limits import MAX_CHARACTERS, MAX_LINES, MAX_SEGMENTS, require_at_most
from stylebreak.io.blocks import NO_LOCATION, Block, Kind, Location, Reason
from stylebreak.io.paragraphs import split_blocks
from stylebreak.io.punctuation import count_words, ends_sentence, get_line_separator

_MIN_CELL_WORDS, _MIN_SENTENCE_CELL_WORDS = 25, 12
_SOURCE_WHITESPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_SOURCE_LINE_BREAK = re.compile(r"\n[ \t\r\n]*")


class Style(NamedTuple):
    """The formatting in effect for a run of text. `Block` documents the shared fields.

    Attributes:
        aside: The kind of text that is anchored in a paragraph without being part of it, such as
            a footnote. It forms blocks of its own, after that paragraph.
        is_ignored: Whether the text is syntax or metadata that no viewer displays.
    """

    kind: Kind = "prose"
    aside: Reason | None = None
    indent: float = 0
    is_list_item: bool = False
    is_bold: bool = False
    is_monospaced: bool = False
    is_ignored: bool = False


@dataclass(slots=True)
class _Paragraph:
    style: Style
    location: Location
    parts: list[str] = field(default_factory=list)
    is_bold: bool = True
    is_monospaced: bool = True


def _is_paragraph(cell_text: str) -> bool:
    is_sentence = ends_sentence(cell_text.rstrip())
    return count_words(cell_text) >= (_MIN_SENTENCE_CELL_WORDS if is_sentence else _MIN_CELL_WORDS)


class BlockBuilder:
    """Collects text runs into paragraphs, asides and tables."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._asides: list[Block] = []
        self._paragraphs: dict[Reason | None, _Paragraph] = {}
        self._tables: list[list[int]] = []  # for each open table, its cells' first block indices
        self._character_count = 0
        self._line_count = 0

    def add_text(self, text: str, style: Style, location: Location = NO_LOCATION) -> None:
        """Append `text` to the open paragraph. Its first run sets its style and location."""
        if style.is_ignored or not text:
            return
        self._character_count += len(text)
        self._line_count += text.count("\n")
        require_at_most(self._character_count, MAX_CHARACTERS, "characters")
        require_at_most(self._line_count, MAX_LINES, "lines")
        paragraph = self._paragraphs.get(style.aside)
        if not text.isspace():
            if paragraph is None:
                paragraph = self._paragraphs[style.aside] = _Paragraph(style, location)
                text = text.lstrip()
            paragraph.is_bold &= style.is_bold
            paragraph.is_monospaced &= style.is_monospaced
        if paragraph:
            paragraph.parts.append(text)

    def add_flowed_text(self, text: str, style: Style, location: Location = NO_LOCATION) -> None:
        """Append `text` from a format in which each run of source whitespace is one space."""
        if not style.is_monospaced:
            lines = _SOURCE_LINE_BREAK.split(text)
            text = lines[0] + "".join(
                (get_line_separator(previous, line) if previous and line else " ") + line
                for previous, line in pairwise(lines)
            )
            text = _SOURCE_WHITESPACE.sub(" ", text)
            paragraph = self._paragraphs.get(style.aside)
            if paragraph and paragraph.parts[-1].endswith((" ", "\n")):
                text = text.lstrip(" ")
        self.add_text(text, style, location)

    def remove_trailing_space(self, aside: Reason | None = None) -> None:
        """Remove the whitespace at the end of the open paragraph of `aside`, or of the body."""
        if paragraph := self._paragraphs.get(aside):
            while paragraph.parts[-1].isspace():
                paragraph.parts.pop()
            paragraph.parts[-1] = paragraph.parts[-1].rstrip()

    def add_block(self, block: Block) -> None:
        """End the open paragraph, and append `block`."""
        self.end_paragraph()
        self._blocks.append(block)

    def end_paragraph(self, aside: Reason | None = None) -> None:
        """End the open paragraph of `aside`, or by default that of the body and all its asides."""
        if paragraph := self._paragraphs.pop(aside, None):
            style = paragraph.style
            block = Block(
                "".join(paragraph.parts),
                aside or style.kind,
                paragraph.location,
                indent=style.indent,
                is_list_item=style.is_list_item,
                is_prominent=paragraph.is_bold,
                is_monospaced=paragraph.is_monospaced,
            )
            (self._asides if aside else self._blocks).append(block)
            require_at_most(len(self._blocks) + len(self._asides), MAX_SEGMENTS, "paragraphs")
        if aside is None:
            for open_aside in list(self._paragraphs):
                self.end_paragraph(open_aside)
            self._blocks += self._asides
            self._asides.clear()

    def begin_table(self) -> None:
        """Open a table, which may be inside another."""
        self.end_paragraph()
        self._tables.append([len(self._blocks)])

    def end_cell(self) -> None:
        """End a cell of the open table."""
        self.end_paragraph()
        if self._tables and self._tables[-1][-1] < len(self._blocks):
            self._tables[-1].append(len(self._blocks))

    def end_table(self) -> None:
        """Merge the open table into one block, unless it only lays out paragraphs of prose."""
        self.end_cell()
        offsets = self._tables.pop() if self._tables else []
        if len(offsets) <= 2:
            return
        blocks = self._blocks[offsets[0] :]
        cells = [block for block in blocks if block.kind in ("prose", "tables")]
        prose_length = sum(
            len(block.text)
            for block in cells
            if block.kind == "prose" and _is_paragraph(block.text)
        )
        if 2 * prose_length < sum(len(block.text) for block in cells):
            text = " | ".join(block.text.strip() for block in cells)
            others = [block for block in blocks if block.kind not in ("prose", "tables")]
            self._blocks[offsets[0] :] = [replace(cells[0], text=text, kind="tables"), *others]

    def build(self) -> list[Block]:
        """Return all blocks, with prose split at the line breaks that end a paragraph."""
        self.end_paragraph()
        return split_blocks(self._blocks)
