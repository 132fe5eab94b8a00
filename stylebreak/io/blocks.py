"""The block model: the output of every reader, and the input of the exclusion rules."""

from dataclasses import dataclass
from typing import Literal, get_args

Reason = Literal[
    "references",
    "quotations",
    "headings",
    "title-page",
    "contents",
    "captions",
    "footnotes",
    "tables",
    "code",
    "formulas",
    "text-boxes",
    "hidden-text",
    "comments",
    "deletions",
    "front-matter",
    "page-headers",
    "line-numbers",
    "symbols",
    "external-files",
]
"""Why a block is not running text."""
Kind = Reason | Literal["prose"]

REASONS: tuple[Reason, ...] = get_args(Reason)


@dataclass(frozen=True, slots=True)
class Location:
    """A position in the source file. Numbers start at 1.

    Attributes:
        page: The page of a PDF.
        line: The line of a text format.
        heading: The nearest preceding heading, in a format with neither pages nor lines.
        paragraph: The paragraph's number, counted from `heading` or from the start.
        file: The included LaTeX file that `line` refers to.
    """

    page: int | None = None
    line: int | None = None
    heading: str | None = None
    paragraph: int | None = None
    file: str | None = None

    def __str__(self) -> str:
        parts = [
            self.file,
            self.page and f"page {self.page}",
            self.line and f"line {self.line}",
            self.heading and f"“{self.heading}”",
            self.paragraph and f"paragraph {self.paragraph}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))


NO_LOCATION = Location()


@dataclass(slots=True)
class Block:
    """A paragraph or another unit of a file, with the formatting that the exclusion rules use.

    Attributes:
        text: The content. A newline is a line break inside the block.
        kind: What the markup declares. The exclusion rules reclassify "prose".
        location: Where the block starts.
        line_locations: The location of each line of `text`, if they differ.
        indent: The left indent that all lines share, in points.
        is_indent_ambiguous: Whether `indent` may be only a first-line indent.
        is_list_item: Whether the markup puts the block in a list.
        is_prominent: Whether all of the text is bold or larger than the body text.
        is_monospaced: Whether the block is preformatted or in a monospaced font.
    """

    text: str
    kind: Kind = "prose"
    location: Location = NO_LOCATION
    line_locations: tuple[Location, ...] = ()
    indent: float = 0
    is_indent_ambiguous: bool = False
    is_list_item: bool = False
    is_prominent: bool = False
    is_monospaced: bool = False
