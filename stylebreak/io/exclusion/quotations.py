"""Block quotations and epigraphs that have no markup."""

import re
from collections import Counter
from collections.abc import Sequence

from stylebreak.io.blocks import Block
from stylebreak.io.punctuation import ITEM_MARKER, count_words, ends_clause

_MIN_INDENT = 17
"""In points: just under a quarter of an inch, or two spaces of plain text."""
_MAX_INDENTED_SHARE = 0.4
_CITATION = r"(?:\([^()]{0,80}\d[^()]{0,20}\)|\[\d[^\[\]]{0,20}\])"
_FINAL_CITATION = re.compile(rf"{_CITATION}\.?$")
_QUOTED = re.compile(
    rf"(?:[\"“„«][^\"“”„«»]+[\"”“»]|['‘](?:[^'‘’]|(?<=\w)['’](?=\w))+['’])\.?\s*({_CITATION}\.?)?"
)
_ATTRIBUTION = re.compile(r"(?:[—–―]|--)\s?(\w[^!?:\n]{2,80})$")


def mark_quotations(blocks: Sequence[Block]) -> None:
    """Mark indented blocks, blocks that are one cited quotation, and attributed epigraphs."""
    lengths: Counter[int] = Counter()
    for block in blocks:
        if block.kind == "prose" and not _is_list_item(block):
            lengths[round(block.indent)] += len(block.text)
    # The body indent is the smallest one that leaves only a minority of the text further right.
    body_indent, indented_length = 0, lengths.total()
    max_indented_length = _MAX_INDENTED_SHARE * indented_length
    for body_indent in sorted(lengths):
        indented_length -= lengths[body_indent]
        if indented_length <= max_indented_length:
            break

    previous = Block("", "headings")
    # An indented paragraph after a short list item, and before another, continues the first.
    is_item = [False, *map(_is_list_item, blocks), False]
    for index, block in enumerate(blocks):
        is_indented = block.indent - body_indent >= _MIN_INDENT
        is_in_list = is_item[index + 1] or (
            is_item[index] and is_item[index + 2] and count_words(previous.text) < 30
        )
        if block.kind == "prose":
            following = blocks[index + 1].text if index + 1 < len(blocks) else ""
            if (
                (is_indented and not is_in_list and _is_indented_quotation(block, previous))
                or _is_cited_quotation(block.text)
                or _is_epigraph(block.text, following, previous)
                or (previous.kind == "quotations" and _is_attribution(block.text))
            ):
                block.kind = "quotations"
        previous = block


def _is_list_item(block: Block) -> bool:
    return block.is_list_item or bool(ITEM_MARKER.match(block.text))


def _is_indented_quotation(block: Block, previous: Block) -> bool:
    if previous.text.endswith(":") or _FINAL_CITATION.search(block.text[-110:]):
        return True
    if previous.kind == "code" or (
        previous.kind == "prose"
        and previous.indent == block.indent
        and not previous.is_indent_ambiguous
        and not _is_list_item(previous)
    ):
        return False  # the description of a term, or more of the author's indented text
    is_centered_heading = count_words(block.text) < 12 and not ends_clause(block.text)
    return not block.is_indent_ambiguous and not is_centered_heading


def _is_cited_quotation(text: str) -> bool:
    match = _QUOTED.fullmatch(text)
    return bool(match and match[1])


def _is_attribution(text: str) -> bool:
    """Whether `text` is a dash and a name. A line of dialogue has a dash and a sentence."""
    match = _ATTRIBUTION.match(text)
    words = match[1].split(",")[0].split() if match and not ends_clause(text) else []
    return 2 * sum(word[0].isupper() for word in words) > len(words)


def _is_epigraph(text: str, following: str, previous: Block) -> bool:
    """Whether `text` has an attribution, and is in quotes or opens a section."""
    body, _, last_line = text.rpartition("\n")
    if not _is_attribution(last_line):
        if not _is_attribution(following):
            return False
        body = text
    opens_section = previous.kind in ("headings", "title-page") or not ends_clause(previous.text)
    return bool(body) and (bool(_QUOTED.fullmatch(body)) or (opens_section and len(body) < 400))
