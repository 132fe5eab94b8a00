"""From what a user passes (files, directories, texts) to documents and their segments."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import get_args

from stylebreak.errors import StylebreakError, prefix_errors
from stylebreak.io.output import require_replaceable
from stylebreak.io.prose import Document, Location
from stylebreak.io.readers import SUFFIXES, parse_document, parse_text, read_document
from stylebreak.io.text import decode, read_bytes
from stylebreak.segmentation.segments import (
    DocumentUnit,
    Segment,
    require_few_segments,
    split,
    split_document,
)


@dataclass(frozen=True)
class FileContent:
    """The bytes of a file that has no path, such as standard input."""

    name: str
    content: bytes = field(repr=False)


Source = str | Path | FileContent | Document | Sequence[str]
"""A text, a file, or a list of segments."""

_DOCUMENT_SUFFIXES = {*SUFFIXES, ".doc", ".pages"}
"""The last two cannot be read. They are selected so that their error is reported."""
_IGNORED_PREFIXES = (".", "~$", "__MACOSX")
_PLAIN_TEXT_SUFFIXES = ("", ".txt")


def get_source_name(source: Source) -> str:
    """Return the file name of `source`, or an empty string for a text or a list."""
    if isinstance(source, Path):
        return str(source)
    return source.name if isinstance(source, FileContent | Document) else ""


def find_documents(directory: Path) -> tuple[list[Path], list[Path]]:
    """Search a directory tree, ignoring hidden files and stylebreak's own reports.

    Returns:
        The documents and the files of other formats, both sorted.

    Raises:
        OSError: A directory cannot be listed.
    """

    def raise_error(error: OSError) -> None:
        raise error

    documents, others, visited = [], [], set()
    for parent, directories, names in os.walk(directory, onerror=raise_error, followlinks=True):
        visited.add(Path(parent).resolve())
        directories[:] = sorted(
            name
            for name in directories
            if not name.startswith(_IGNORED_PREFIXES)
            and Path(parent, name).resolve() not in visited
        )
        for path in (Path(parent, n) for n in names if not n.startswith(_IGNORED_PREFIXES)):
            is_special = path.exists() and not path.is_file()  # reading a FIFO would block
            if is_special or path.suffix.lower() not in _DOCUMENT_SUFFIXES:
                others.append(path)
            elif not _is_report(path):
                documents.append(path)
    return sorted(documents), sorted(others)


def _is_report(path: Path) -> bool:
    with suppress(StylebreakError, OSError):
        if SUFFIXES.get(path.suffix.lower()) == "html" and path.stat().st_size:
            require_replaceable(path, "html")
            return True
    return False


def expand_directories(sources: Iterable[Source] | Path) -> tuple[list[Source], list[Path]]:
    """Replace each directory among `sources` by the documents below it.

    Returns:
        The documents, and the files of other formats that the directories hold.

    Raises:
        StylebreakError: `sources` is a string, or a directory holds no document.
    """
    if isinstance(sources, str):
        raise StylebreakError(f"expected a pathlib.Path or a list, not the str {sources[:40]!r}")
    expanded: list[Source] = []
    skipped = []
    for source in [sources] if isinstance(sources, Path) else sources:
        if isinstance(source, Path) and source.is_dir():
            documents, others = find_documents(source)
            if not documents:
                raise StylebreakError(f"{source}: holds no file of type {', '.join(SUFFIXES)}")
            expanded += documents
            skipped += others
        else:
            expanded.append(source)
    return expanded, skipped


def validate_unit(unit: str) -> None:
    """Raise StylebreakError unless `unit` is a DocumentUnit."""
    if unit not in (units := get_args(DocumentUnit)):
        raise StylebreakError(f"segment must be one of {', '.join(units)}, not {unit!r}")


def load_segments(
    source: Source, unit: DocumentUnit, include: Collection[str] = ()
) -> tuple[Document, list[Segment]]:
    """Read and split one source.

    Args:
        source: A list of segments is taken as it is.
        unit: With "lines", plain text is taken as it is, as in `predict`.
        include: The kinds of excluded block that are kept as running text.

    Returns:
        The document, and at least one segment with offsets in its text.

    Raises:
        StylebreakError: The source cannot be read, or has no running text.
    """
    name = get_source_name(source)
    with prefix_errors(name or "text"):
        if unit == "lines" and (text := _read_plain_text(source)) is not None:
            segments = split(text, "lines")
            document = Document(text, name, anchors=list(_locate_lines(text, segments)))
        elif isinstance(source, str | Path | FileContent | Document):
            document = _read_document(source, include)
            segments = split_document(document, unit)
        elif isinstance(source, Sequence) and all(isinstance(item, str) for item in source):
            require_few_segments(len(source))
            starts = accumulate((len(item) + 2 for item in source), initial=0)
            pairs = zip(source, starts, strict=False)
            segments = [Segment(item, start, start + len(item)) for item, start in pairs]
            document = Document("\n\n".join(source), name)
        else:
            raise StylebreakError(
                "a document is a text, a pathlib.Path or a list of texts, "
                f"not {type(source).__name__}"
            )
    if not segments:
        reasons = ", ".join(dict.fromkeys(block.reason for block in document.excluded))
        detail = f", only {reasons}" if reasons else ""
        raise build_source_error(name, f"there is no running text{detail}")
    return document, segments


def build_source_error(name: str, cause: str) -> StylebreakError:
    """Return an error that starts with the file's name, if there is one."""
    return StylebreakError(f"{name}: {cause}" if name else cause)


def _read_document(
    source: str | Path | FileContent | Document, include: Collection[str]
) -> Document:
    if isinstance(source, Path):
        return read_document(source, include)
    if isinstance(source, FileContent):
        return parse_document(source.content, source.name, include)
    return parse_text(source, include=include) if isinstance(source, str) else source


def _read_plain_text(source: Source) -> str | None:
    """Return the unprocessed text of a plain-text source, or None for any other."""
    name = get_source_name(source)
    if isinstance(source, Path | FileContent) and Path(name).suffix.lower() in _PLAIN_TEXT_SUFFIXES:
        return decode(read_bytes(source) if isinstance(source, Path) else source.content, name)
    return source if isinstance(source, str) else None


def _locate_lines(text: str, segments: Sequence[Segment]) -> Iterator[tuple[int, Location]]:
    line_number, offset, newline = 1, 0, "\n" if "\n" in text else "\r"
    for segment in segments:
        line_number += text.count(newline, offset, segment.start)
        offset = segment.start
        yield offset, Location(line=line_number)
