"""Plain text."""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from stylebreak.io.blocks import Block, Kind, Location
from stylebreak.io.pages import find_running_lines, is_line_numbering
from stylebreak.io.paragraphs import (
    MAX_WRAP_WIDTH,
    find_paragraphs,
    measure_indent,
    require_few_lines,
)
from stylebreak.io.punctuation import LIST_MARKER, count_words, ends_clause, ends_sentence
from stylebreak.io.readers.base import SourceFile, normalize_source

_FRONT_MATTER = re.compile(
    r"\n{0,9}(?:\+\+\+[ \t]*\n(?=(?:#.*\n|\n){0,9}(?:\S+ *=|\[\w))(?:.*\n){1,500}?\+\+\+"  # TOML
    r"|\{\n\s*\"(?:.*\n){1,500}?\}"  # JSON
    r"|% .*(?:\n% .*){1,2}(?=\n\n)"  # pandoc's title block
    r"|(?i:title): .*(?:\n\w{1,20}: .*){1,20}(?=\n\n)"  # MultiMarkdown
    r"|---[ \t]*\n(?:#.*\n|\n){0,9}(?:[\w\"'-]+ ?[:=]|\[\w).*\n"
    r"(?:[\w\"'. -]{1,40}[:=].*\n|[ \t#\[\]-].*\n|\n){0,500}?(?:---|\.\.\.))[ \t]*(?=\n|$)"
)
_RULE = re.compile(r" *(?:={3,}|-{3,}) *")
_TABLE_RULE = re.compile(r"[ |+:]*[-=]{3,}(?:[ |+:]+[-=]+)+[ |+:]*")
_COLUMN_GAP = re.compile(r"(?<=[^\s.!?])(?: {3,}|\t+| \| )(?=\S)")
_LINE_NUMBER = re.compile(r" {0,8}(\d{1,6})(?:[ \t]+|$)")
_QUOTE_PREFIX = re.compile(r"^ {0,3}(?:> ?)+", re.M)
_POINTS_PER_COLUMN = 9


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a plain-text file."""
    return extract_text_blocks(source.decode())


def split_front_matter(text: str) -> tuple[list[Block], str]:
    """Return the metadata block that opens `text`, if any, and `text` with it blanked."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return [], text
    block = Block(match[0], "front-matter", Location(line=1))
    return [block], "\n" * match[0].count("\n") + text[match.end() :]


def extract_text_blocks(text: str) -> list[Block]:
    """Return the blocks of `text`, with their line numbers."""
    require_few_lines(text)
    blocks, text = split_front_matter(normalize_source(text))
    numbered_lines = list(enumerate(text.split("\n"), 1))
    if "\f" in text:
        numbered_lines = list(_remove_page_headers(text, blocks))
    numbers = [number for number, _ in numbered_lines]
    lines = _remove_line_numbers([line for _, line in numbered_lines], blocks)

    start = 0
    for kind, group in groupby(_classify_lines(lines)):
        stop = start + len(list(group))
        if kind != "prose":
            block_text = "\n".join(lines[start:stop])
            if kind == "quotations":
                block_text = _QUOTE_PREFIX.sub("", block_text)
            blocks.append(Block(block_text, kind, Location(line=numbers[start])))
            lines[start:stop] = [""] * (stop - start)
        start = stop
    spans = [(start, stop) for _, start, stop in find_paragraphs([lines])]
    first_line_indents = {
        measure_indent(lines[start])
        for start, stop in spans
        if stop - start > 1 and not measure_indent(lines[start + 1])
    }
    for start, stop in spans:
        locations = tuple(Location(line=number) for number in numbers[start:stop])
        indent = min(map(measure_indent, lines[start:stop])) * _POINTS_PER_COLUMN
        block = Block("\n".join(lines[start:stop]), "prose", locations[0], locations, indent)
        block.is_indent_ambiguous = stop - start == 1 and _is_first_line_indent(
            lines[start], first_line_indents
        )
        blocks.append(block)
    return sorted(blocks, key=lambda block: block.location.line or 0)


def _is_first_line_indent(line: str, first_line_indents: set[int]) -> bool:
    """Whether the indent of the one-line paragraph `line` may only mark the paragraph's start."""
    indent = measure_indent(line)
    is_shallow = indent < 4 and len(line) > MAX_WRAP_WIDTH
    return is_shallow or indent in first_line_indents or line.startswith(("\t", "\u3000"))


def _remove_page_headers(text: str, blocks: list[Block]) -> Iterator[tuple[int, str]]:
    """Yield the body lines of form-feed pages with their numbers; add the others to `blocks`."""
    pages = [page.split("\n") for page in text.split("\f")]
    first_numbers = accumulate((len(page) - 1 for page in pages), initial=1)
    previous = ""
    for page, running, first in zip(pages, find_running_lines(pages), first_numbers, strict=False):
        blocks += [
            Block(page[i], "page-headers", Location(line=first + i)) for i in sorted(running)
        ]
        body = [index for index, line in enumerate(page) if line.strip() and index not in running]
        if not body:
            continue
        width = max(len(page[index]) for index in body)
        is_wrapped = width <= MAX_WRAP_WIDTH and 0.85 * width < len(previous) < 1.15 * width
        if ends_sentence(previous) and not is_wrapped:
            yield first, ""  # the previous page ended a paragraph
        yield from ((first + i, page[i]) for i in range(body[0], body[-1] + 1) if i not in running)
        previous = page[body[-1]].rstrip()


def _remove_line_numbers(lines: list[str], blocks: list[Block]) -> list[str]:
    """If most lines start with their number, move the numbers to one block in `blocks`."""
    matches = list(map(_LINE_NUMBER.match, lines))
    numbers = [match[1] for match in matches if match]
    line_count = sum(bool(line.strip()) for line in lines)
    if len(numbers) < 0.9 * line_count or not is_line_numbering([*map(int, numbers)], line_count):
        return lines
    blocks.append(Block(" ".join(numbers), "line-numbers", Location(line=1)))
    return [line[m.end() :] if m else line for line, m in zip(lines, matches, strict=True)]


def _classify_lines(lines: list[str]) -> list[Kind]:
    """Recognise table rows, underlined headings, rules and quoted lines."""
    kinds: list[Kind] = ["prose"] * len(lines)
    is_row = [False, *map(_is_table_row, lines), False]
    for index, line in enumerate(lines):
        if is_row[index + 1] and (is_row[index] or is_row[index + 2]):
            kinds[index] = "tables"  # one line with wide gaps may be prose; a table has two
        elif line.startswith(">") and line[1:2] in "> ":
            kinds[index] = "quotations"
        elif _RULE.fullmatch(line):
            kinds[index] = "symbols"
            title = lines[index - 1].strip() if index else ""
            is_alone = index < 2 or not lines[index - 2].strip() or kinds[index - 2] == "symbols"
            is_underlined = abs(len(title) - len(line.strip())) <= 2 or not ends_clause(title)
            if title and is_alone and is_underlined and count_words(title) <= 14:
                is_title = title[0].isalnum() and not title[0].islower()
                kinds[index - 1] = "headings" if is_title else kinds[index - 1]
    return kinds


def _is_table_row(line: str) -> bool:
    if len(line) >= 200 or not ("  " in line or "\t" in line or "|" in line or "+-" in line):
        return False
    if _TABLE_RULE.fullmatch(line):
        return True
    marker = LIST_MARKER.match(line)
    gap_count = len(_COLUMN_GAP.findall(line, marker.end() if marker else 0))
    is_justified = len(line.split()) > 8 and " | " not in line and "\t" not in line
    return (gap_count >= 2 and not (is_justified and "     " not in line.strip())) or (
        gap_count == 1 and len(line.split()) <= 6 and not ends_clause(line)
    )
