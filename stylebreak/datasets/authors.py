"""Texts by known authors: JSON Lines, or a directory for each author."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from stylebreak.errors import collect_results
from stylebreak.io.jsonl import parse_record, read_lines
from stylebreak.io.readers import SUFFIXES, read_document
from stylebreak.segmentation.segments import split

GENERATED_PREFIX = "llm-"
"""Marks an author as a language model. Two such labels may be the same model."""


@dataclass(frozen=True)
class AuthoredText:
    collection: str
    """Authors are compared with others of their collection."""
    author: str
    title: str
    text: str
    """One paragraph per line."""
    topic: str = ""
    """A prompt, forum or other group whose texts have similar subjects."""

    @cached_property
    def paragraphs(self) -> list[str]:
        return [segment.text for segment in split(self.text)]

    @cached_property
    def sentences(self) -> list[str]:
        return [segment.text for segment in split("\n\n".join(self.paragraphs), "sentences")]

    @property
    def is_generated(self) -> bool:
        return self.author.startswith(GENERATED_PREFIX)

    @property
    def author_hash(self) -> int:
        """Identifies the author, within the collection, without storing the name."""
        return zlib.crc32(self.collection.encode()) << 31 ^ zlib.crc32(self.author.encode())


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    author: str
    text: str
    title: str | None = None
    topic: str | None = None


def read_authored_texts(root: Path) -> list[AuthoredText]:
    """Read the non-empty texts at `root`.

    Args:
        root: A JSON Lines file, a directory of them (one collection each), or a directory with a
            subdirectory of documents for each author.

    Raises:
        StylebreakError: A file or record cannot be read.
    """
    if files := [root] if root.is_file() else sorted(root.glob("*.jsonl")):
        texts = [text for path in files for text in _read_collection(path)]
    else:
        paths = sorted(
            path
            for path in root.glob("[!.]*/**/[!.~]*")
            if path.suffix.lower() in SUFFIXES and path.is_file()
        )
        documents = collect_results(read_document, ((path,) for path in paths))
        relative_paths = (path.relative_to(root) for path in paths)
        texts = [
            AuthoredText(root.resolve().name, path.parts[0], str(path), document.text)
            for path, document in zip(relative_paths, documents, strict=True)
        ]
    return [text for text in texts if text.text.strip()]


def _read_collection(path: Path) -> Iterator[AuthoredText]:
    for name, line in read_lines(path):
        record = parse_record(_Record, name, line)
        title = record.title or name.rpartition(", ")[2]
        yield AuthoredText(path.stem, record.author, title, record.text, record.topic or "")
