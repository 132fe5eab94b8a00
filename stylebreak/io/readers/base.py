"""The input type and the error that all readers share."""

import re
from pathlib import Path
from typing import NamedTuple

from stylebreak.errors import StylebreakError
from stylebreak.io.text import decode

_COLOR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")


class FormatError(StylebreakError):
    """A file that its reader cannot parse. `parse_document` adds the file's name."""


class SourceFile(NamedTuple):
    """A file's bytes, its name, and the directory from which it may include other files."""

    content: bytes
    name: str
    directory: Path | None = None

    def decode(self) -> str:
        """Return the content as text, normalized by `normalize_source`."""
        return normalize_source(decode(self.content, self.name))


def normalize_source(text: str) -> str:
    """Normalize line terminators and no-break spaces; remove a BOM and terminal colour codes."""
    text = _COLOR_CODE.sub("", text.removeprefix("\ufeff")).replace("\xa0", " ")
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
