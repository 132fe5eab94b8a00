"""HTML. Scripts are not run, and nothing that the page links to is loaded."""

import re

from lxml import etree

from stylebreak.config.limits import MAX_MARKUP_CHARACTERS
from stylebreak.io.blocks import Block, Location
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.readers.css import StyleSheet
from stylebreak.io.readers.elements import Attributes, ElementReader, require_few_tags
from stylebreak.io.readers.styles import Properties

_PROPERTIES_BY_TAG: dict[str, Properties] = {
    **{f"h{level}": {"kind": "headings"} for level in range(1, 7)},
    **{tag: {"kind": "captions"} for tag in ("figcaption", "caption")},
    **{tag: {"is_bold": True} for tag in ("b", "strong", "dt")},
    **{
        tag: {"is_ignored": True}
        for tag in "script style template noscript svg rt rp annotation select button".split()
    },
    "title": {"aside": "front-matter"},
    "blockquote": {"kind": "quotations"},
    "nav": {"kind": "contents"},
    "footer": {"kind": "page-headers"},
    "aside": {"aside": "text-boxes"},
    "del": {"aside": "deletions"},
    "pre": {"is_monospaced": True},
    "li": {"is_list_item": True},
}
_PROPERTIES_BY_ROLE: dict[str, Properties] = {
    r"noteref|backlink|pagebreak|pagenum|footnote-(?:ref|back)|sd(?:foot|end)note(?:anc|sym)"
    r"|msofootnotereference": {"is_ignored": True},
    r"(?:foot|end|rear)notes?|sd(?:foot|end)note\d*|msofootnotetext": {"aside": "footnotes"},
    r"bibliography|biblioentry|references|csl-entry|msobibliography": {"kind": "references"},
    r"epigraph|pullquote|blockquote|mso(?:intense)?quote": {"kind": "quotations"},
    r"toc|msotoc\d": {"kind": "contents"},
    r"title-?page|title-block-header|copyright-page|colophon": {"kind": "title-page"},
    r"caption|msocaption": {"kind": "captions"},
    r"sourcecode": {"kind": "code"},
    r"pg-boilerplate": {"aside": "front-matter"},
}
"""By DPUB-ARIA role, EPUB type, or a class or id that common converters write."""
_MAX_LINE = 65_535
"""libxml2 stops counting lines here. Later blocks are located by heading and paragraph."""
_ROLE = re.compile("(?:doc-)?(?:" + "|".join(f"({role})" for role in _PROPERTIES_BY_ROLE) + ")")
_ROLE_PROPERTIES = list(_PROPERTIES_BY_ROLE.values())


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of an HTML file."""
    builder = BlockBuilder()
    HtmlReader(builder).read_html(source.decode())
    return builder.build()


class HtmlReader(ElementReader):
    """Reads HTML, XHTML in an EPUB, and HTML embedded in Markdown."""

    BLOCK_TAGS = frozenset(
        "address article aside blockquote body caption center dd details div dl dt figcaption "
        "figure footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary title "
        "ul".split()
    )
    CELL_TAGS = frozenset({"td", "th"})

    def __init__(self, builder: BlockBuilder) -> None:
        super().__init__(builder)
        self.style_sheet = StyleSheet()

    def data(self, text: str) -> None:
        if self.tags[-1] == "style":
            self.style_sheet.add_rules(text)
        super().data(text)

    def read_html(self, text: str, first_line: int = 1) -> None:
        """Parse `text`, which starts on `first_line` of its file, repairing it as browsers do."""
        content = text.encode(errors="replace")
        require_few_tags(content, MAX_MARKUP_CHARACTERS)
        parser = etree.HTMLParser(
            encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, no_network=True
        )
        root = etree.fromstring(content, parser) if content.strip() else None
        if fatal_errors := parser.error_log.filter_from_fatals():
            raise FormatError(f"damaged HTML: {fatal_errors[0].message.split(',')[0].strip()}")
        # Content after </html> becomes a sibling of the root.
        for tree in () if root is None else (root, *root.itersiblings()):
            for event, element in etree.iterwalk(tree, events=("start", "end")):
                if event == "start":
                    line = element.sourceline or 1
                    self.location = Location(
                        line=first_line - 1 + line if line < _MAX_LINE else None
                    )
                    self.start(element.tag, dict(element.attrib))
                else:
                    self.end(element.tag)
                if data := element.text if event == "start" else element.tail:
                    self.data(data)

    def get_style(self, tag: str, attributes: Attributes, parent: Style) -> Style:
        if tag == "br":
            self.builder.add_text("\n", parent)
        properties = dict(_PROPERTIES_BY_TAG.get(tag, ()))
        if attributes and tag not in ("html", "body"):
            # On a heading, an id or a class names the section and not the heading's own role.
            names = () if properties.get("kind") == "headings" else ("class", "id")
            for name in (*names, "role", "type", "epub:type"):
                for role in attributes.get(name, "").lower().split():
                    if (match := _ROLE.fullmatch(role)) and match.lastindex:
                        properties |= _ROLE_PROPERTIES[match.lastindex - 1]
            properties |= self.style_sheet.get_properties(tag, attributes)
        if parent.kind in ("title-page", "contents", "quotations"):
            properties.pop("kind", None)
        return parent._replace(**properties) if properties else parent
