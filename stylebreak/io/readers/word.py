"""Word's .docx, in the transitional and the strict namespaces."""

import posixpath
from collections import defaultdict
from collections.abc import Callable

from stylebreak.io.blocks import Block, Reason
from stylebreak.io.readers.archive import Archive
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.elements import Attributes, ElementReader, parse_tree
from stylebreak.io.readers.styles import (
    Properties,
    get_named_properties,
    inherit_properties,
    parse_length,
)

_NOTE_KINDS: dict[str, Reason] = {
    "footnote": "footnotes",
    "endnote": "footnotes",
    "comment": "comments",
}
_ASIDE_KINDS: dict[str, Reason] = {
    "del": "deletions",
    "moveFrom": "deletions",
    "txbxContent": "text-boxes",
    "oMathPara": "formulas",
    "hdr": "page-headers",
    "ftr": "page-headers",
}
_GALLERY_KINDS: dict[str, Reason] = {
    "Table of Contents": "contents",
    "Cover Pages": "title-page",
    "Bibliographies": "references",
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_IGNORED_TAGS = frozenset({"Fallback", "rt", "pPrChange", "rPrChange"})


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a .docx file, as if all tracked changes were accepted."""
    if source.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FormatError("encrypted, or a legacy .doc; save it as .docx with no password")
    archive = Archive(source.content, "a Word document")
    main_names = _read_relationships(archive, "")["officeDocument"]
    if not main_names:
        raise archive.damage_error
    content = archive.read_part(main_names[0])
    names = _read_relationships(archive, main_names[0])
    apply_style = _read_styles(archive.read_parts(names["styles"]))
    note_parts = archive.read_parts(names["footnotes"] + names["endnotes"] + names["comments"])
    header_parts = archive.read_parts(names["header"] + names["footer"])

    reader = _WordReader(apply_style)
    for part in (*note_parts, *header_parts):
        reader.read_xml(part)
        reader.builder.end_paragraph()
    reader.read_xml(content)
    if not reader.has_body:
        raise archive.damage_error
    return reader.builder.build()


def _read_relationships(archive: Archive, part_name: str) -> dict[str, list[str]]:
    """Return the existing parts that `part_name` refers to, by relationship type."""
    directory, file_name = posixpath.split(part_name)
    relationships_name = posixpath.join(directory, "_rels", f"{file_name}.rels")
    names = defaultdict(list)
    if relationships_name in archive:
        for element in parse_tree(archive.read_part(relationships_name)):
            path = posixpath.join(directory, element.get("Target", ""))
            if (name := posixpath.normpath(path).lstrip("/")) in archive:
                names[element.get("Type", "").rpartition("/")[2]].append(name)
    return names


def _get_properties(tag: str, attributes: Attributes) -> Properties:
    """Return the Style fields that a child of `pPr` or `rPr` sets."""
    is_on = attributes.get("val") not in ("0", "false", "off")
    if tag == "b":
        return {"is_bold": is_on}
    if tag == "vanish":
        return {"aside": "hidden-text" if is_on else None}
    if tag == "numId":
        return {"is_list_item": is_on}
    if tag == "outlineLvl" and attributes.get("val") != "9":
        return {"kind": "headings"}
    if tag == "ind" and (left := attributes.get("left") or attributes.get("start")):
        hanging = attributes.get("hanging", "0")
        return {"indent": parse_length(left, "twip") - parse_length(hanging, "twip")}
    return {}


def _read_styles(parts: list[bytes]) -> Callable[[Style, str], Style]:
    styles = {}
    for part in parts:
        for element in parse_tree(part).iterfind("style"):
            values = {child.tag: child.get("val", "") for child in element}
            properties: Properties = {}
            for child in (*element.iterfind("pPr//*"), *element.iterfind("rPr/*")):
                properties |= _get_properties(child.tag, child.attrib)
            if element.get("type") != "character":
                properties |= get_named_properties(values.get("name", ""))
            styles[element.get("styleId", "")] = (values.get("basedOn"), properties)
    return inherit_properties(styles)


class _WordReader(ElementReader):
    TABLE_TAG = "tbl"
    CELL_TAGS = frozenset({"tc"})

    def __init__(self, apply_style: Callable[[Style, str], Style]) -> None:
        super().__init__(BlockBuilder())
        self.has_body = False
        self._apply_style = apply_style
        self._notes: dict[tuple[str, str], list[str]] = {}
        self._open_note: list[str] | None = None
        self._merged_depths: set[int] = set()  # of open paragraphs whose mark is deleted

    def get_style(self, tag: str, attributes: Attributes, parent: Style) -> Style:
        if tag in _IGNORED_TAGS:
            return parent._replace(is_ignored=True)
        container = self.tags[-1]
        if container in ("rPr", "pPr", "numPr", "docPartObj"):
            self._set_property(tag, attributes)
        elif tag in _ASIDE_KINDS and container != "trPr":
            return parent._replace(aside=_ASIDE_KINDS[tag])
        elif tag in _CHARACTERS and container == "r":
            self._add_text("\n\n" if attributes.get("type") == "page" else _CHARACTERS[tag])
        elif tag in _NOTE_KINDS:
            self._open_note = self._notes[tag, attributes.get("id", "")] = []
        elif (note_tag := tag.removesuffix("Reference")) in _NOTE_KINDS:
            text = "".join(self._notes.pop((note_tag, attributes.get("id", "")), ()))
            self.builder.add_text(text, Style(aside=_NOTE_KINDS[note_tag]))
            self.builder.end_paragraph(_NOTE_KINDS[note_tag])
        elif tag == "altChunk":
            self.builder.add_block(Block("An embedded document", "external-files"))
        elif tag == "body":
            self.has_body = True
        return parent

    def end(self, tag: str) -> None:
        if tag == "p" and not self.styles[-1].is_ignored:
            if self._open_note is not None:
                self._open_note.append("\n")
            elif len(self.tags) in self._merged_depths:
                self._merged_depths.remove(len(self.tags))
            else:
                self.builder.end_paragraph(self.styles[-2].aside)
        elif tag in _NOTE_KINDS:
            self._open_note = None
        super().end(tag)

    def data(self, text: str) -> None:
        if self.tags[-1] in ("t", "delText"):
            self._add_text(text.replace("\n", " "))

    def _add_text(self, text: str) -> None:
        if self._open_note is None:
            self.builder.add_text(text, self.styles[-1])
        else:
            self._open_note.append(text)

    def _set_property(self, tag: str, attributes: Attributes) -> None:
        """Apply a property element to the paragraph, run or content control that owns it."""
        if self.tags[-2:] == ["pPr", "rPr"]:  # formats only the paragraph mark
            if tag in ("del", "moveFrom") and self._open_note is None:
                self._merged_depths.add(len(self.tags) - 2)
            return
        owner = -2 if self.tags[-1] in ("rPr", "pPr") else -3
        if len(self.tags) < -owner or self.tags[owner] not in ("p", "r", "sdt"):
            return
        style, value = self.styles[owner], attributes.get("val", "")
        if tag in ("pStyle", "rStyle"):
            style = self._apply_style(style, value)
        elif tag == "docPartGallery":
            style = style._replace(kind=_GALLERY_KINDS.get(value, style.kind))
        elif properties := _get_properties(tag, attributes):
            style = style._replace(**properties)
        # A footnote or deletion stays one, whether or not its runs are hidden.
        outer_aside = self.styles[owner - 1].aside
        if outer_aside not in (None, "hidden-text", style.aside):
            style = style._replace(aside=outer_aside)
        self.styles[owner] = style
