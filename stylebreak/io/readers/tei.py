"""TEI XML, P4 and P5."""

from stylebreak.io.blocks import Block
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.elements import Attributes, ElementReader
from stylebreak.io.readers.styles import Properties

_PROPERTIES_BY_TAG: dict[str, Properties] = {
    **{tag: {"kind": "headings"} for tag in ("head", "speaker", "trailer")},
    **{tag: {"kind": "quotations"} for tag in ("quote", "cit", "epigraph")},
    **{tag: {"kind": "references"} for tag in ("listBibl", "bibl", "biblStruct")},
    **{tag: {"kind": "code"} for tag in ("eg", "egXML")},
    **{tag: {"aside": "front-matter"} for tag in ("teiHeader", "standOff", "facsimile")},
    **{tag: {"aside": "deletions"} for tag in ("del", "rdg")},
    "titlePage": {"kind": "title-page"},
    "figure": {"aside": "captions"},
    "note": {"aside": "footnotes"},
    "fw": {"aside": "page-headers"},
    "item": {"is_list_item": True},
}
_PROPERTIES_BY_TYPE: dict[str, Properties] = {
    **{name: {"kind": "contents"} for name in ("contents", "toc", "index")},
    "codeblock": {"kind": "code"},
    "titlepage": {"kind": "title-page"},
    "bibliography": {"kind": "references"},
    "notes": {"aside": "footnotes"},
}
_INLINE_OR_BLOCK_TAGS = frozenset({"quote", "cit", "bibl"})
_TEXT_CONTAINER_TAGS = frozenset({"p", "l", "ab", "head", "item", "cell"})


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a TEI document."""
    reader = _TeiReader(BlockBuilder(), has_line_numbers=True)
    reader.read_xml(source.content)
    return reader.builder.build()


class _TeiReader(ElementReader):
    BLOCK_TAGS = frozenset(
        "ab argument biblStruct body byline closer dateline div docAuthor docDate docImprint eg "
        "egXML epigraph head item lg listBibl opener p salute signed sp speaker stage text "
        "titlePage titlePart trailer u".split()
    )
    CELL_TAGS = frozenset({"cell"})
    _is_word_continued = False

    def get_style(self, tag: str, attributes: Attributes, parent: Style) -> Style:
        if len(self.tags) == 1 and tag not in ("TEI", "TEI.2", "teiCorpus"):
            raise FormatError(f"XML with the root element <{tag}>; only TEI is read")
        if tag in ("lb", "pb", "cb") and attributes.get("break") == "no":
            self.builder.remove_trailing_space(parent.aside)
            self._is_word_continued = True
        elif tag in ("lb", "l") or parent.aside == "front-matter":
            self.data(" ")
        if self.tags[-1] == "choice" and tag in ("corr", "reg", "expan"):
            return parent._replace(aside="comments")  # the editor's reading, not the author's
        if tag in _INLINE_OR_BLOCK_TAGS:
            if self._is_inline() and "block" not in attributes.get("rend", ""):
                return parent
            self.builder.end_paragraph(parent.aside)
        if tag in ("div", "ab"):
            return parent._replace(
                **_PROPERTIES_BY_TYPE.get(attributes.get("type", "").strip().lower(), {})
            )
        return parent._replace(**_PROPERTIES_BY_TAG[tag]) if tag in _PROPERTIES_BY_TAG else parent

    def end(self, tag: str) -> None:
        style, parent = self.styles[-1], self.styles[-2]
        super().end(tag)
        is_block = tag in _INLINE_OR_BLOCK_TAGS and (style != parent or not self._is_inline())
        if is_block or style.aside != parent.aside:
            self.builder.end_paragraph(style.aside)

    def data(self, text: str) -> None:
        if self._is_word_continued or self.tags[-1] in ("choice", "app"):
            text = text.lstrip()
        self._is_word_continued &= not text
        super().data(text)

    def _is_inline(self) -> bool:
        return not _TEXT_CONTAINER_TAGS.isdisjoint(self.tags)
