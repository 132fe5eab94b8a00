"""Streaming XML parsing with expat, and the base class of the XML and HTML readers."""

from html.entities import html5
from typing import ClassVar, Protocol
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from stylebreak.config.limits import MAX_NESTING_DEPTH, MAX_TAGS, require_at_most
from stylebreak.io.blocks import NO_LOCATION, Location
from stylebreak.io.readers.base import FormatError
from stylebreak.io.readers.builder import BlockBuilder, Style

Attributes = dict[str, str]
_MAX_TREE_TAGS = 200_000


class _Target(Protocol):
    def start(self, tag: str, attributes: Attributes, /) -> object: ...
    def end(self, tag: str, /) -> object: ...
    def data(self, text: str, /) -> object: ...


class _LocalNames(dict[str, str]):
    """Caches each qualified name's local part, so that any namespace and prefix is accepted."""

    def __missing__(self, name: str) -> str:
        self[name] = name.rpartition(":")[2]
        return self[name]


def require_few_tags(content: bytes, limit: int = MAX_TAGS) -> None:
    """Raise TooLargeError if the XML or HTML in `content` exceeds `limit` tags."""
    require_at_most(content.count(b"<"), limit, "tags")
    require_at_most(content.count(b'="') + content.count(b"='"), limit, "attributes")


def _parse(content: bytes, target: _Target, parser: expat.XMLParserType) -> None:
    """Send the elements in `content` to `target` by local name. Nothing is fetched or expanded."""
    names = _LocalNames()

    def start_element(name: str, attributes: Attributes) -> None:
        target.start(names[name], attributes and {names[k]: v for k, v in attributes.items()})

    def reject_entity(name: str, *_: object) -> None:
        raise FormatError(
            f"declares the XML entity {name!r}, and entities are not expanded; "
            "replace it with its text"
        )

    parser.buffer_text = True
    parser.UseForeignDTD(True)  # makes &nbsp; a skipped entity instead of an error
    parser.StartElementHandler = start_element
    parser.EndElementHandler = lambda name: target.end(names[name])
    parser.CharacterDataHandler = target.data
    parser.EntityDeclHandler = reject_entity
    parser.SkippedEntityHandler = lambda name, _: target.data(html5.get(f"{name};", f"&{name};"))
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise FormatError(f"damaged XML: {error}") from error


def parse_tree(content: bytes) -> Element:
    """Parse a small XML part, such as a style sheet, into a tree with local names."""
    require_few_tags(content, _MAX_TREE_TAGS)
    builder = TreeBuilder()
    _parse(content, builder, expat.ParserCreate())
    return builder.close()


class ElementReader:
    """Turns element events into blocks. A subclass supplies the tag sets and `get_style`."""

    BLOCK_TAGS: ClassVar[frozenset[str]] = frozenset()
    TABLE_TAG: ClassVar[str] = "table"
    CELL_TAGS: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, builder: BlockBuilder, has_line_numbers: bool = False) -> None:
        self.builder = builder
        self.has_line_numbers = has_line_numbers
        self.location = NO_LOCATION
        self.tags = [""]
        self.styles = [Style()]
        self._parser: expat.XMLParserType | None = None

    def read_xml(self, content: bytes) -> None:
        """Stream the XML in `content` into the builder, without building a tree."""
        require_few_tags(content)
        parser = expat.ParserCreate()
        self._parser = parser if self.has_line_numbers else None
        _parse(content, self, parser)

    def get_style(self, tag: str, attributes: Attributes, parent: Style) -> Style:
        """Return the style of an element's content. It may add the element's own text."""
        raise NotImplementedError

    def start(self, tag: str, attributes: Attributes) -> None:
        """Open an element."""
        parent = self.styles[-1]
        if self._parser:
            self.location = Location(line=self._parser.CurrentLineNumber)
        style = parent if parent.is_ignored else self.get_style(tag, attributes, parent)
        self.tags.append(tag)
        self.styles.append(style)
        if len(self.tags) > MAX_NESTING_DEPTH:
            require_at_most(len(self.tags), MAX_NESTING_DEPTH, "levels of nesting")
        if style.is_ignored:
            return
        if tag == self.TABLE_TAG and not style.aside:
            self.builder.begin_table()
        elif tag in self.BLOCK_TAGS:
            self.builder.end_paragraph(style.aside)

    def end(self, tag: str) -> None:
        """Close the innermost open element."""
        self.tags.pop()
        style = self.styles.pop()
        if style.is_ignored:
            return
        if tag == self.TABLE_TAG and not style.aside:
            self.builder.end_table()
        elif tag in self.CELL_TAGS and not style.aside:
            self.builder.end_cell()
        elif tag in self.BLOCK_TAGS or tag in self.CELL_TAGS:
            self.builder.end_paragraph(style.aside)

    def data(self, text: str) -> None:
        """Add character data."""
        self.builder.add_flowed_text(text, self.styles[-1], self.location)
