"""EPUB 2 and 3."""

import posixpath
from urllib.parse import unquote

from stylebreak.io.blocks import Block
from stylebreak.io.readers.archive import Archive
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder
from stylebreak.io.readers.elements import parse_tree
from stylebreak.io.readers.html import HtmlReader


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of the XHTML parts in the book's reading order."""
    archive = Archive(source.content, "an EPUB book")
    root_file = parse_tree(archive.read_part("META-INF/container.xml")).find(".//rootfile")
    package_name = "" if root_file is None else root_file.get("full-path", "")
    package = parse_tree(archive.read_part(package_name))
    items = {item.get("id"): item for item in package.iterfind("manifest/item")}
    directory = posixpath.dirname(package_name)
    paths = {
        item: posixpath.normpath(posixpath.join(directory, unquote(item.get("href", ""))))
        for item in items.values()
    }
    names = []
    for reference in package.iterfind("spine/itemref"):
        item = items.get(reference.get("idref"))
        if item is None:
            raise archive.damage_error
        if "html" in item.get("media-type", "html"):
            names.append(paths[item])
    _require_unencrypted(archive, names)
    reader = HtmlReader(BlockBuilder())
    for item, path in paths.items():
        if item.get("media-type") == "text/css" and path in archive:
            reader.style_sheet.add_rules(archive.read_part(path).decode(errors="replace"))
    for part in archive.read_parts(names):
        reader.read_xml(part)
    return reader.builder.build()


def _require_unencrypted(archive: Archive, names: list[str]) -> None:
    """Raise FormatError if a part in `names` is encrypted. Obfuscated fonts do not matter."""
    if (name := "META-INF/encryption.xml") in archive:
        references = parse_tree(archive.read_part(name)).iter("CipherReference")
        if {unquote(reference.get("URI", "")) for reference in references}.intersection(names):
            raise FormatError("encrypted with DRM; use a copy without it")
