"""OpenDocument's .odt."""

from collections.abc import Callable

from stylebreak.config.limits import MAX_PAGE_CHARACTERS
from stylebreak.io.blocks import Block
from stylebreak.io.readers.archive import Archive
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.elements import Attributes, ElementReader
from stylebreak.io.readers.styles import (
    Properties,
    get_named_properties,
    inherit_properties,
    parse_length,
)

_PROPERTIES_BY_TAG: dict[str, Properties] = {
    "h": {"kind": "headings"},
    "list": {"is_list_item": True},
    "bibliography": {"kind": "references"},
    "note": {"aside": "footnotes"},
    "annotation": {"aside": "comments"},
    "deletion": {"aside": "deletions"},
    "text-box": {"aside": "text-boxes"},
    "custom-shape": {"aside": "text-boxes"},
    "hidden-text": {"aside": "hidden-text"},
    "master-styles": {"aside": "page-headers"},
    **{
        tag: {"kind": "contents"}
        for tag in ("table-of-content", "illustration-index", "table-index", "alphabetical-index")
    },
    **{
        tag: {"is_ignored": True}
        for tag in "note-citation change-info creator creator-initials date-string ruby-text "
        "binary-data object desc forms".split()
    },
}
_CHARACTERS = {"tab": "\t", "line-break": "\n", "s": " "}


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of an .odt file, as if all tracked changes were accepted."""
    archive = Archive(source.content, "an OpenDocument text")
    manifest_name = "META-INF/manifest.xml"
    if manifest_name in archive and b"encryption-data" in archive.read_part(manifest_name):
        raise FormatError("encrypted; save a copy with no password")
    reader = _OpenDocumentReader()
    style_names = ["styles.xml"] if "styles.xml" in archive else []
    for part in archive.read_parts([*style_names, "content.xml"]):
        reader.read_xml(part)
        reader.builder.end_paragraph()
    return reader.builder.build()


class _OpenDocumentReader(ElementReader):
    BLOCK_TAGS = frozenset({"p", "h"})
    CELL_TAGS = frozenset({"table-cell"})

    def __init__(self) -> None:
        super().__init__(BlockBuilder())
        self._definitions: dict[str, tuple[str | None, Properties]] = {}
        self._open_definition: Properties = {}
        self._apply_style: Callable[[Style, str], Style] = inherit_properties(self._definitions)

    def get_style(self, tag: str, attributes: Attributes, parent: Style) -> Style:
        if tag == "style" or self.tags[-1] == "style":
            self._define_style(tag, attributes)
        elif tag == "body":  # the content's automatic styles may reuse the names of others
            self._apply_style = inherit_properties(self._definitions)
        elif tag in _CHARACTERS:
            count = int(min(parse_length(attributes.get("c", "1")), MAX_PAGE_CHARACTERS))
            self.builder.add_text(_CHARACTERS[tag] * count, parent)
        elif (tag, self.tags[-1]) in (("date", "annotation"), ("title", "frame")):
            return parent._replace(is_ignored=True)
        elif tag == "section" and attributes.get("display") == "none":
            return parent._replace(aside="hidden-text")
        elif tag in ("p", "h", "span"):
            style = self._apply_style(parent, attributes.get("style-name", ""))
            parent = style._replace(aside=parent.aside) if parent.aside else style
        return parent._replace(**_PROPERTIES_BY_TAG[tag]) if tag in _PROPERTIES_BY_TAG else parent

    def data(self, text: str) -> None:
        if not self.BLOCK_TAGS.isdisjoint(self.tags):
            super().data(text)

    def _define_style(self, tag: str, attributes: Attributes) -> None:
        if tag == "style":
            name = attributes.get("name", "")
            is_paragraph = attributes.get("family") == "paragraph"
            properties = get_named_properties(name.replace("_20_", " ")) if is_paragraph else {}
            self._definitions[name] = (attributes.get("parent-style-name"), properties)
            self._open_definition = properties
            return
        if "font-weight" in attributes:
            self._open_definition["is_bold"] = attributes["font-weight"] == "bold"
        if attributes.get("display") == "none":
            self._open_definition["aside"] = "hidden-text"
        if "margin-left" in attributes:
            hanging = min(parse_length(attributes.get("text-indent", "")), 0)
            self._open_definition["indent"] = parse_length(attributes["margin-left"]) + hanging
