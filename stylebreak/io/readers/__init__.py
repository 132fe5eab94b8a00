"""From a file to a Document. Each format has a module with an `extract_blocks` function."""

import importlib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stylebreak.config.limits import MAX_BYTES, MAX_CONTAINER_BYTES
from stylebreak.errors import StylebreakError, TooLargeError
from stylebreak.io.prose import Document, build_document, validate_include
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.plain import extract_text_blocks
from stylebreak.io.text import read_bytes, require_few_bytes

SUFFIXES = {
    ".txt": "plain",
    ".md": "markdown",
    ".markdown": "markdown",
    ".docx": "word",
    ".odt": "opendocument",
    ".rtf": "rtf",
    ".pdf": "pdf",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".epub": "epub",
    ".tex": "latex",
    ".xml": "tei",
}
"""The reader module for each suffix."""

_CONTAINER_FORMATS = ("word", "opendocument", "rtf", "pdf", "epub")
_UNSUPPORTED_SUFFIXES = {
    ".doc": "a legacy Word file",
    ".pages": "an Apple Pages file",
    **dict.fromkeys([".jpg", ".jpeg", ".png", ".tif", ".tiff"], "an image, which needs OCR"),
}
_BINARY_SIGNATURES = {
    rb"%PDF-": "pdf",
    rb"\{\\rtf": "rtf",
    rb"PK\x03\x04.{26}mimetype.{0,40}application/epub": "epub",
    rb"PK\x03\x04.{26}mimetype.{0,40}application/vnd.oasis": "opendocument",
}
"""These override the suffix: word processors also save RTF as .doc."""
_FALLBACK_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "word",
    rb"(?i)\W*(?:\?xml[^>]*>\W*)?(?:<!doctype html|<html)": "html",
    rb"\W*\?xml.*<TEI|\W*<TEI": "tei",
    rb"(?:%[^\n]*\n|\s)*\\documentclass": "latex",
}


def read_document(path: Path, include: Iterable[str] = ()) -> Document:
    """Read the file at `path`. See `parse_document` for `include` and the errors."""
    content = read_bytes(path, _get_max_bytes(SUFFIXES.get(path.suffix.lower())))
    return parse_document(content, str(path), include, path.parent)


def parse_document(
    content: bytes, name: str, include: Iterable[str] = (), directory: Path | None = None
) -> Document:
    """Parse a file's bytes.

    Args:
        content: The file's bytes.
        name: The file's name. With no known suffix, as on a pipe, `content` gives the format.
        include: The names in `INCLUDE_NAMES` whose blocks are kept as running text.
        directory: The only directory from which LaTeX may include files. By default, none.

    Returns:
        The running text and the excluded blocks.

    Raises:
        StylebreakError: `include` has an unknown name, or the file is damaged, encrypted, a scan,
            in an unsupported format or past a limit.
    """
    include = validate_include(include)
    with _prefix_reader_errors(name):
        file_format = _detect_format(content, Path(name).suffix.lower())
        require_few_bytes(len(content), name, _get_max_bytes(file_format))
        reader = importlib.import_module(f"{__name__}.{file_format}")
        blocks = reader.extract_blocks(SourceFile(content, name, directory))
        return build_document(blocks, name, include)


def parse_text(text: str, name: str = "", include: Iterable[str] = ()) -> Document:
    """Parse `text` as a plain-text file. See `parse_document` for the other arguments."""
    include = validate_include(include)
    with _prefix_reader_errors(name):
        return build_document(extract_text_blocks(text), name, include)


@contextmanager
def _prefix_reader_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (FormatError, TooLargeError) as error:
        raise StylebreakError(f"{name}: {error}" if name else str(error)) from error


def _get_max_bytes(file_format: str | None) -> int:
    return MAX_CONTAINER_BYTES if file_format in _CONTAINER_FORMATS else MAX_BYTES


def _match_signature(content: bytes, signatures: dict[bytes, str]) -> str | None:
    head = content[:2000]
    return next((name for start, name in signatures.items() if re.match(start, head, re.S)), None)


def _detect_format(content: bytes, suffix: str) -> str:
    if file_format := _match_signature(content, _BINARY_SIGNATURES) or SUFFIXES.get(suffix):
        return file_format
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise FormatError(f"{_UNSUPPORTED_SUFFIXES[suffix]}; save it as .docx, .odt or .txt")
    return _match_signature(content, _FALLBACK_SIGNATURES) or "plain"
