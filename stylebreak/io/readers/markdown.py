"""Markdown: CommonMark with tables, footnotes and front matter."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from stylebreak.config.limits import MAX_MARKUP_CHARACTERS, MAX_SEGMENTS, require_at_most
from stylebreak.io.blocks import Block, Kind, Location
from stylebreak.io.paragraphs import require_few_lines, split_blocks
from stylebreak.io.punctuation import count_words, ends_clause
from stylebreak.io.readers.base import SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.plain import split_front_matter

_MAX_NESTING_DEPTH = 100
_SYNTAX_CHARACTERS = "*_[]`|<>&\\~!#"
_PARAGRAPH_START = re.compile(r"\n[ \t]*(?:\n[ \t]*\S|[-*+] |\d+[.)] )")
_CONTAINER_KINDS: dict[str, Kind] = {"blockquote": "quotations", "footnote_reference": "footnotes"}
_FOOTNOTE_MARKER = re.compile(r"\[\^[^\[\]\s]{1,30}\]")
_HEADING_ATTRIBUTES = re.compile(r" \{[#.-][^{}]*\}$")


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a Markdown file."""
    text = source.decode()
    require_few_lines(text)
    syntax_count = sum(map(text.count, _SYNTAX_CHARACTERS))
    require_at_most(syntax_count, MAX_MARKUP_CHARACTERS, "Markdown syntax characters")
    require_at_most(len(_PARAGRAPH_START.findall(text)), MAX_SEGMENTS, "paragraphs")
    blocks, text = split_front_matter(text)
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING_DEPTH + 2})
    parser.enable(["table", "strikethrough"]).use(footnote_plugin, inline=True, move_to_end=False)

    containers: list[Token] = []
    environment: dict[str, Any] = {}
    for token in parser.parse(text, environment):
        location = Location(line=token.map[0] + 1 if token.map else None)
        if token.nesting > 0:
            containers.append(token)
            # markdown-it drops what lies deeper than maxNesting.
            require_at_most(len(containers), _MAX_NESTING_DEPTH, "levels of nesting")
            if token.type == "table_open":
                blocks.append(Block("", "tables", location))
                cells: list[str] = []
        elif token.nesting < 0:
            if containers.pop().type == "table_open":
                blocks[-1].text = " | ".join(cells)
        elif token.type == "inline" and containers[-1].tag in ("td", "th"):
            cells.append(_get_text(token.children or []))
        elif token.type == "inline":
            blocks += _read_inline(token, containers, location)
            for child in token.children or []:
                if child.type == "footnote_ref":  # only a note written as ^[text] has content
                    note = environment["footnotes"]["list"][child.meta["id"]]
                    blocks.append(Block(note.get("content", ""), "footnotes", location))
        elif token.type == "fence":
            blocks.append(Block(token.content, "code", location))
        elif token.type == "code_block":  # or a paragraph that its author indented
            blocks.append(Block(token.content, "prose", location, is_monospaced=True))
        elif token.type == "html_block":
            blocks += _read_html(token.content, location)
    return split_blocks(blocks)


def _get_text(tokens: Sequence[Token]) -> str:
    text = "".join(
        "\n" if token.type.endswith("break") or token.content.startswith("<br") else token.content
        for token in tokens
        if token.type in ("text", "code_inline", "softbreak", "hardbreak")
        or (token.type == "html_inline" and token.content.startswith("<br"))
    )
    return _FOOTNOTE_MARKER.sub("", text)


def _read_inline(token: Token, containers: list[Token], location: Location) -> list[Block]:
    """Return a paragraph or heading, and the descriptions of its images as captions."""
    children = [child for child in token.children or [] if child.type != "text" or child.content]
    text = _get_text(children)
    names = [container.type.removesuffix("_open") for container in containers]
    kinds = [_CONTAINER_KINDS[name] for name in names if name in _CONTAINER_KINDS]
    kind: Kind = kinds[0] if kinds else "prose"
    if kind == "prose" and names[-1] == "heading":
        # A paragraph directly above a `---` separator is a heading only by accident.
        is_paragraph = text.endswith((".", "!")) or (count_words(text) > 14 and ends_clause(text))
        if containers[-1].markup != "-" or not is_paragraph:
            kind, text = "headings", _HEADING_ATTRIBUTES.sub("", text)
    elif kind == "prose" and text.startswith("$$") and text.endswith("$$"):
        kind = "formulas"
    first_line = location.line or 1
    block = Block(text, kind, location, is_list_item="list_item" in names)
    block.line_locations = tuple(Location(line=first_line + i) for i in range(text.count("\n") + 1))
    types = [child.type for child in children]
    block.is_prominent = types == ["strong_open", "text", "strong_close"]
    images = [child for child in children if child.type == "image"]
    return [block, *(Block(image.content, "captions", location) for image in images)]


def _read_html(text: str, location: Location) -> list[Block]:
    from stylebreak.io.readers.html import HtmlReader

    builder = BlockBuilder()
    if text.lstrip().startswith("<!--"):
        comment, _, text = text.partition("-->")
        builder.add_text(comment.replace("<!--", ""), Style(aside="comments"), location)
    HtmlReader(builder).read_html(text, location.line or 1)
    return builder.build()
