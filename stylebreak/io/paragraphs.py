"""Paragraph boundaries in text whose line breaks may be wraps, sentence ends or paragraph ends."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from stylebreak.config.limits import MAX_LINES, MAX_SEGMENTS, require_at_most
from stylebreak.io.blocks import Block
from stylebreak.io.punctuation import LIST_MARKER, UNSPACED_SCRIPT, ends_clause, ends_sentence

MAX_WRAP_WIDTH = 150
_MAX_PARAGRAPH_LINES = 30
_MAX_VERSE_WIDTH = 50
_INNER_SENTENCE_END = re.compile(r"[.!?](?<=[^\W\dA-Z]{3}.)[\"”’»]? +[\"“‘«]?[^\W\da-z]|。\w")


def get_newline(text: str) -> str:
    """Return the line terminator. Beside line feeds, a carriage return is text, as in PAN."""
    return "\n" if "\n" in text else "\r"


def require_few_lines(text: str) -> None:
    """Raise TooLargeError if `text` has more than MAX_LINES lines."""
    require_at_most(text.count(get_newline(text)), MAX_LINES, "lines")


def measure_indent(line: str) -> int:
    """Return the width of the leading whitespace of `line`, in columns."""
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def find_paragraphs(texts: Sequence[Sequence[str]]) -> Iterator[tuple[int, int, int]]:
    """Find the paragraphs of a document. A blank line always ends one; a line break may.

    Args:
        texts: The lines of each of the document's blocks, with their indentation.

    Yields:
        The index in `texts`, and the start and stop line indices, of each paragraph.

    Raises:
        TooLargeError: There are more than MAX_SEGMENTS paragraphs.
    """
    runs = []
    for text_index, lines in enumerate(texts):
        start = 0
        for has_text, group in groupby(lines, lambda line: bool(line.strip())):
            run = list(group)
            if has_text:
                runs.append((text_index, start, run))
                require_at_most(len(runs), MAX_SEGMENTS, "paragraphs")
            start += len(run)
    total_length = sum(len(line) for *_, run in runs for line in run)
    is_sentence_per_line = _is_sentence_per_line([run for *_, run in runs if len(run) > 1])
    paragraph_count = 0
    for text_index, start, run in runs:
        is_whole_text = sum(map(len, run)) > 0.8 * total_length
        is_single = len(run) == 1 or (
            is_sentence_per_line and not is_whole_text and not any(map(LIST_MARKER.match, run))
        )
        breaks = () if is_single else _find_breaks(run, is_whole_text)
        first = 0
        for stops in (breaks, [len(run)]):
            for stop in stops:
                paragraph_count += 1
                require_at_most(paragraph_count, MAX_SEGMENTS, "paragraphs")
                yield text_index, start + first, start + stop
                first = stop


def split_blocks(blocks: Sequence[Block]) -> list[Block]:
    """Split the prose in `blocks` at the line breaks that end a paragraph."""
    texts = [block.text.split("\n") if block.kind == "prose" else ["."] for block in blocks]
    paragraphs = []
    for index, start, stop in find_paragraphs(texts):
        block = blocks[index]
        if stop - start < len(texts[index]):
            locations = block.line_locations[start:stop]
            block = replace(
                block,
                text="\n".join(texts[index][start:stop]),
                location=locations[0] if locations else block.location,
                line_locations=locations,
            )
        paragraphs.append(block)
    return paragraphs


def _is_sentence_per_line(runs: list[list[str]]) -> bool:
    """Whether blank lines separate the paragraphs and each sentence has its own line."""
    lines = [line for run in runs for line in run]
    lines = lines[:: len(lines) // 2000 + 1]
    return (
        len(runs) > (1 if len(lines) <= 12 else 2)  # two long runs are more likely two sections
        and sum(ends_clause(line.rstrip()) for line in lines) > 0.7 * len(lines)
        and sum(bool(_INNER_SENTENCE_END.search(line)) for line in lines) < 0.15 * len(lines)
    )


def _find_breaks(run: list[str], is_whole_text: bool) -> Iterator[int]:
    """Yield the index of each line in `run`, except the first, that starts a paragraph."""
    lines = [line.strip() for line in run]
    width = max(map(len, lines))
    sample = lines[: -1 : len(lines) // 2000 + 1]
    closed_share = sum(map(ends_clause, sample)) / len(sample)
    if width <= MAX_WRAP_WIDTH:
        is_wrapped = closed_share < 0.7
    else:
        is_wrapped = (
            len(sample) > 1 and closed_share < 0.4 and median(map(len, sample)) > 0.9 * width
        )
    has_many_paragraphs = is_whole_text or len(lines) > _MAX_PARAGRAPH_LINES
    is_verse = width <= _MAX_VERSE_WIDTH and not has_many_paragraphs
    first = 0
    for index, (previous, line) in enumerate(pairwise(lines), 1):
        is_closed, may_start = ends_clause(previous), not line[0].islower()
        is_second_line = index == first + 1
        is_in_list_item = bool(LIST_MARKER.match(lines[first]))
        if LIST_MARKER.match(line) and (is_closed or is_in_list_item):
            is_break = True
        elif not is_wrapped and (width > MAX_WRAP_WIDTH or has_many_paragraphs):
            is_break = is_closed or may_start or len(previous) > MAX_WRAP_WIDTH
        else:
            word_length = 2 if UNSPACED_SCRIPT.match(line) else len(line.split(maxsplit=1)[0])
            fill = (len(previous) + word_length) / width
            indent_change = measure_indent(run[index]) - measure_indent(run[index - 1])
            is_break = may_start and (
                # The line after a heading.
                (is_second_line and fill < 0.6 and width > _MAX_VERSE_WIDTH and not is_closed)
                or (indent_change < 0 and not is_second_line and not is_verse)  # an indent's end
                or (has_many_paragraphs and fill < 0.85)
                or (indent_change > 0 and previous.endswith(":"))
                or (indent_change > 0 and not is_in_list_item and ends_sentence(previous))
            )
        if is_break:
            first = index
            yield index
