"""Input size limits. Each is several times what a 1,500-page thesis needs."""

from stylebreak.errors import TooLargeError

MAX_BYTES = 50_000_000
"""A text file or a stream."""
MAX_CONTAINER_BYTES = 300_000_000
"""A file in a format that embeds images."""
MAX_UNPACKED_BYTES = 200_000_000
"""The XML in a ZIP archive, or the drawing instructions in a PDF. Images are never unpacked."""
MAX_CHARACTERS = 50_000_000
MAX_LINES = 1_000_000
MAX_SEGMENTS = 200_000
MAX_PAGES = 5_000
MAX_PAGE_CHARACTERS = 100_000
MAX_PDF_STREAM_BYTES = 20_000_000
"""One page's drawing instructions, unpacked."""
MAX_PDF_TEXT_BYTES = 2_000_000
"""The part of those instructions that draws text."""
MAX_TAGS = 4_000_000
"""XML or HTML tags, or RTF control words."""
MAX_MARKUP_CHARACTERS = 1_000_000
"""Characters of Markdown or LaTeX syntax, for each of which the parser allocates an object."""
MAX_NESTING_DEPTH = 250


def require_at_most(count: int, limit: int, unit: str) -> None:
    """Raise TooLargeError if `count` exceeds `limit`. `unit` is a plural noun, such as "pages"."""
    if count > limit:
        raise TooLargeError(f"more than the limit of {limit:,} {unit}")
