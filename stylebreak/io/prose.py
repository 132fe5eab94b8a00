"""A document's running text, with its excluded blocks, headings and source locations."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from stylebreak.errors import StylebreakError
from stylebreak.io.blocks import NO_LOCATION, REASONS, Block, Location, Reason
from stylebreak.io.exclusion import OUT_OF_FLOW_KINDS, classify_blocks
from stylebreak.io.punctuation import ITEM_MARKER, get_line_separator, unwrap_lines

__all__ = ["INCLUDE_NAMES", "Document", "ExcludedBlock", "Heading", "Location"]

INCLUDE_NAMES: tuple[str, ...] = REASONS
"""The names that `include` accepts. They are also the values of `ExcludedBlock.reason`."""

_PARAGRAPH_SEPARATOR = "\n\n"
_FORMATTING_CHARACTERS = re.compile("[\x00-\x08\x0e-\x1b\ufeff\xad]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NORMALIZATION_CHUNK = re.compile(r".{1,1000}[^ ]{0,100}", re.S)
"""Normalization takes quadratic time in the length of a run of combining marks."""
_MAX_LOCATION_HEADING_LENGTH = 80


@dataclass(frozen=True, slots=True)
class ExcludedBlock:
    """A block that is not analysed. It stood before `offset` in the running text."""

    text: str
    reason: Reason
    location: Location
    offset: int


@dataclass(frozen=True, slots=True)
class Heading:
    """A heading, whose section starts at `offset` in the running text."""

    text: str
    offset: int


@dataclass(frozen=True)
class Document:
    """The result of reading a file.

    Attributes:
        text: The running text: a paragraph on each line, with a blank line between.
        name: The file's name.
        excluded: All other blocks, in document order.
        headings: The headings, in document order.
        anchors: Offsets in `text`, ascending, with the location that applies from each.
    """

    text: str
    name: str
    excluded: list[ExcludedBlock] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    anchors: list[tuple[int, Location]] = field(default_factory=list, repr=False)

    def get_location(self, offset: int) -> Location:
        """Return the source location of the character at `offset` in `text`."""
        index = bisect_right(self.anchors, offset, key=lambda anchor: anchor[0])
        return self.anchors[index - 1][1] if index else NO_LOCATION


def validate_include(include: Iterable[str]) -> frozenset[str]:
    """Return the names in `include`, or raise StylebreakError if one is not in INCLUDE_NAMES."""
    names = frozenset([include] if isinstance(include, str) else include)
    if unknown := names.difference(INCLUDE_NAMES):
        raise StylebreakError(
            f"include must be among {', '.join(INCLUDE_NAMES)}, not {min(unknown, key=str)!r}"
        )
    return names


def build_document(blocks: Sequence[Block], name: str, include: Collection[str] = ()) -> Document:
    """Apply the exclusion rules to a reader's blocks, and join the rest into running text.

    Args:
        blocks: The blocks in document order. They are modified in place.
        name: The file's name.
        include: The kinds that are kept as running text.

    Returns:
        A document that holds each non-blank block once, in `text` or in `excluded`.
    """
    blocks = [block for block in blocks if _normalize_block(block)]
    classify_blocks(blocks)
    _number_paragraphs(blocks)
    _remove_list_markers([block for block in blocks if block.kind == "prose"])

    parts: list[str] = []
    length = 0
    excluded, headings, anchors = [], [], []
    is_kept = [block.kind == "prose" or block.kind in include for block in blocks]
    remaining_count = sum(is_kept)
    for block, is_block_kept in zip(blocks, is_kept, strict=True):
        if block.kind == "headings":
            headings.append(Heading(unwrap_lines(block.text), length))
        if block.kind != "prose" and not is_block_kept:
            text = block.text if block.kind in ("tables", "code") else unwrap_lines(block.text)
            excluded.append(ExcludedBlock(text, block.kind, block.location, length))
            continue
        anchors.append((length, block.location))
        previous = ""
        for line, location in zip_longest(block.text.split("\n"), block.line_locations):
            if line := (line or "").strip():
                separator = get_line_separator(previous, line) if previous else ""
                if previous and location:
                    anchors.append((length + len(separator), location))
                parts += [separator, line]
                length += len(separator) + len(line)
                previous = line
        if remaining_count := remaining_count - 1:
            parts.append(_PARAGRAPH_SEPARATOR)
            length += len(_PARAGRAPH_SEPARATOR)
    return Document("".join(parts), name, excluded, headings, anchors)


def _normalize_block(block: Block) -> bool:
    """Normalize and strip the text of `block`, and return whether any remains."""
    text = _FORMATTING_CHARACTERS.sub("", block.text.replace("\r", " ").replace("\xa0", " "))
    if not text.isascii():
        chunks = _NORMALIZATION_CHUNK.findall(_SURROGATE.sub("\ufffd", text))
        text = "".join(unicodedata.normalize("NFC", chunk) for chunk in chunks)
    block.text = text.strip()
    return bool(block.text)


def _number_paragraphs(blocks: Sequence[Block]) -> None:
    """Locate each block that has neither page nor line by its heading and paragraph number."""
    heading, number = None, 0
    for block in blocks:
        if block.kind == "headings":
            heading, number = unwrap_lines(block.text)[:_MAX_LOCATION_HEADING_LENGTH], 0
        elif block.kind not in OUT_OF_FLOW_KINDS:
            number += 1
        if block.location == NO_LOCATION:
            block.location = Location(heading=heading, paragraph=number or (None if heading else 1))


def _remove_list_markers(blocks: Sequence[Block]) -> None:
    """Remove bullets and list numbers. A number outside a sequence is text, as in "3. Mai"."""
    markers = [ITEM_MARKER.match(block.text) for block in blocks]
    numbers = {int(marker["number"]) for marker in markers if marker and marker["number"]}
    for block, marker in zip(blocks, markers, strict=True):
        if marker:
            number = int(marker["number"] or 1)
            if number == 1 or number - 1 in numbers or number + 1 in numbers:
                block.text = block.text[marker.end() :]
