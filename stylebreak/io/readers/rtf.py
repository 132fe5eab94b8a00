"""Rich Text Format.

striprtf decodes the text but discards the structure. So groups and structural control words are
first copied into the text as marks, which are interpreted after decoding.
"""

import re
from collections.abc import Callable

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from stylebreak.config.limits import (
    MAX_BYTES,
    MAX_NESTING_DEPTH,
    MAX_SEGMENTS,
    MAX_TAGS,
    require_at_most,
)
from stylebreak.io.blocks import Block, Reason
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.styles import get_named_properties, inherit_properties

_MARK = "\x01"
_ASIDE_KINDS: dict[str, Reason] = {
    "footnote": "footnotes",
    "annotation": "comments",
    "shptxt": "text-boxes",
    **{f"{edge}{pages}": "page-headers" for edge in ("header", "footer") for pages in ("", *"lrf")},
}
_TOGGLED_KINDS: dict[str, Reason] = {"v": "hidden-text", "deleted": "deletions"}
_TOKEN = re.compile(
    r"\\[\\{}]|[{}]|[\x80-\xff]|\\[\r\n]"
    r"|(?:\\\*\s*)?\\(?P<word>pard?|sect|page|plain|s|li|fi|ls|b|intbl|cell|nestcell|outlinelevel"
    rf"|listtext|pntext|shp|shpinst|{'|'.join([*_ASIDE_KINDS, *_TOGGLED_KINDS])})"
    r"(?![a-zA-Z])(?P<value>-?\d{1,9})? ?"
)
_PICTURE_DATA = re.compile(rb"(?<![0-9a-f])[0-9a-f]{64}[0-9a-f\r\n]*", re.I)
_STYLE_DEFINITION = re.compile(r"\{\\s(\d{1,9})(\\[^;{}]{0,2000}) ?;\}")
_CONTROL_WORD = re.compile(r"\\[a-z]+-?\d* ?", re.I)


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of an RTF file."""
    if not source.content.lstrip().startswith(b"{\\rtf"):
        raise FormatError("damaged, or not an RTF file")
    content = source.content
    if b"\\bin" in content:
        content = remove_pict_groups(content.decode("latin-1")).encode("latin-1")
    markup_count = content.count(b"\\") + content.count(b"{")
    require_at_most(markup_count, MAX_TAGS, "control words and groups")
    paragraph_count = content.count(b"\\par") - content.count(b"\\pard") + content.count(b"\\\n")
    require_at_most(paragraph_count, MAX_SEGMENTS, "paragraphs")
    content = _PICTURE_DATA.sub(b"", content)
    require_at_most(len(content), MAX_BYTES, "bytes outside pictures")
    rtf = content.decode("latin-1").replace(_MARK, "").strip()
    try:
        text = rtf_to_text("{" + _TOKEN.sub(_mark_token, rtf[1:]), errors="replace")
    except (LookupError, ValueError) as error:
        raise FormatError(f"damaged RTF: {error}") from error
    reader = _RtfReader(_read_styles(rtf))
    for index, item in enumerate(text.split(_MARK)):
        if index % 2:
            word, _, value = item.partition(" ")
            reader.apply_control_word(word, int(value) if re.fullmatch(r"-?\d{1,9}", value) else 1)
        elif item:
            reader.add_text(item.replace("\u2028", "\n"))  # TextEdit's line break
    return reader.build()


def _mark_token(match: re.Match[str]) -> str:
    token = match[0]
    if match["word"]:
        return f"{_MARK}{match['word']} {match['value'] or ''}{_MARK}"
    if token == "{":
        return f"{_MARK}begin{_MARK}{{"
    if token == "}":
        return f"}}{_MARK}end{_MARK}"
    if token[-1] in "\r\n":
        return f"{_MARK}par{_MARK}"
    return token if token.isascii() else f"\\'{ord(token):x}"


def _read_styles(rtf: str) -> Callable[[Style, int], Style]:
    styles = {}
    for number, definition in _STYLE_DEFINITION.findall(rtf):
        parent = re.search(r"\\sbasedon(\d{1,9})", definition)
        properties = get_named_properties(_CONTROL_WORD.sub("", definition))
        styles[int(number)] = (int(parent[1]) if parent else None, properties)
    return inherit_properties(styles)


class _RtfReader:
    def __init__(self, apply_style: Callable[[Style, int], Style]) -> None:
        self._apply_style = apply_style
        self._builder = BlockBuilder()
        self._styles = [Style()]
        self._left_indent = self._first_line_indent = 0
        self._is_cell_paragraph = self._is_in_table = False

    def add_text(self, text: str) -> None:
        style = self._styles[-1]
        if text.strip() and not style.aside and self._is_cell_paragraph != self._is_in_table:
            self._is_in_table = self._is_cell_paragraph
            (self._builder.begin_table if self._is_in_table else self._builder.end_table)()
        self._builder.add_text(text, style)

    def apply_control_word(self, word: str, value: int) -> None:
        style = self._styles[-1]
        is_toggled = style.aside in _TOGGLED_KINDS.values()
        container = None if is_toggled else style.aside
        if word == "begin":
            self._styles.append(style)
            require_at_most(len(self._styles), MAX_NESTING_DEPTH, "levels of nesting")
        elif word == "end" and len(self._styles) > 1:
            self._styles.pop()
            if container and container != self._styles[-1].aside:
                self._builder.end_paragraph(container)
            style = self._styles[-1]
        elif word in ("par", "sect", "page", "nestcell") and style.aside != "deletions":
            self._builder.end_paragraph(container)
        elif word == "cell" and not container:
            self._builder.end_cell()
        elif word == "intbl" and not container:
            self._is_cell_paragraph = True
        elif word == "pard":
            style = style._replace(kind="prose", indent=0, is_list_item=False)
            self._left_indent = self._first_line_indent = 0
            self._is_cell_paragraph &= bool(container)
        elif word == "plain":
            style = style._replace(is_bold=False, aside=container)
        elif word in _TOGGLED_KINDS and not container:
            style = style._replace(aside=_TOGGLED_KINDS[word] if value else None)
        else:
            style = self._apply_property(style, word, value)
        self._styles[-1] = style

    def build(self) -> list[Block]:
        self._builder.end_table()
        return self._builder.build()

    def _apply_property(self, style: Style, word: str, value: int) -> Style:
        if word in ("li", "fi"):
            if word == "li":
                self._left_indent = value
            else:
                self._first_line_indent = value
            return style._replace(indent=(self._left_indent + min(self._first_line_indent, 0)) / 20)
        if word == "s":
            return self._apply_style(style, value)
        if word == "b":
            return style._replace(is_bold=bool(value))
        if word == "ls":
            return style._replace(is_list_item=True)
        if word == "outlinelevel" and value < 9:
            return style._replace(kind="headings")
        if word in ("listtext", "pntext"):
            return style._replace(is_ignored=True)
        return style._replace(aside=_ASIDE_KINDS[word]) if word in _ASIDE_KINDS else style
