"""The input and output handling that `analyze` and `verify` share."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from stylebreak.errors import StylebreakError
from stylebreak.io.output import require_replaceable, write_output
from stylebreak.io.prose import INCLUDE_NAMES
from stylebreak.io.text import read_stream
from stylebreak.pipeline.sources import FileContent, Source

_STDIN_NAME = "standard input"
_INCLUDE_HELP = f"Excluded blocks to keep, separated by commas: {', '.join(INCLUDE_NAMES)}."
Include = Annotated[str, Parameter(help=_INCLUDE_HELP, show_default=False)]
logger = logging.getLogger(__name__)


def list_sources(files: Sequence[Path]) -> list[Source]:
    """Return `files`, with the content of standard input for `-` or for an empty list.

    Raises:
        StylebreakError: There is no file, and standard input is a terminal.
    """
    if not files and sys.stdin.isatty():
        raise StylebreakError("name a file, or pipe a text in")
    return [
        FileContent(_STDIN_NAME, read_stream(sys.stdin.buffer, _STDIN_NAME))
        if str(path) == "-"
        else path
        for path in files or [Path("-")]
    ]


def require_html_file(path: Path, input_paths: Sequence[Path]) -> None:
    """Raise StylebreakError unless a report may be written to `path`."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise StylebreakError(f"--html names the report to write, and {path} does not end in .html")
    if path.resolve() in map(Path.resolve, input_paths):
        raise StylebreakError(f"{path}: the report would replace the document")
    require_replaceable(path, "html")


def write_html_file(path: Path, page: str) -> None:
    """Write a report, and log its path."""
    write_output(path, page.encode(errors="replace"), "html")
    logger.info("Wrote %s.", path)
