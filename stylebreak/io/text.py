"""From a file to its bytes and text."""

from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import chardet

from stylebreak.config.limits import MAX_BYTES
from stylebreak.errors import StylebreakError

_CHUNK_BYTES = 1 << 18


def read_stream(stream: BinaryIO, name: str, max_bytes: int = MAX_BYTES) -> bytes:
    """Read all of `stream`. Past `max_bytes`, raise a StylebreakError that starts with `name`."""
    buffer = BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        buffer.write(chunk)
        require_few_bytes(buffer.tell(), name, max_bytes)
    return buffer.getvalue()


def require_few_bytes(byte_count: int, name: str, max_bytes: int) -> None:
    """Raise a StylebreakError that starts with `name` if `byte_count` exceeds `max_bytes`."""
    if byte_count > max_bytes:
        raise StylebreakError(f"{name}: larger than the limit of {max_bytes // 10**6} MB")


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    """Read the file at `path`. Raise StylebreakError if it is unreadable or exceeds `max_bytes`."""
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), max_bytes)
    except OSError as error:
        raise StylebreakError(f"{path}: {error.strerror}") from error


def find_encoding(content: bytes, name: str) -> str:
    """Detect the encoding of `content`. If it is binary, raise a StylebreakError with `name`."""
    encoding = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise StylebreakError(f"{name}: a binary file, not text")
    return encoding


def decode(content: bytes, name: str) -> str:
    """Decode `content` in its detected encoding. A StylebreakError starts with `name`."""
    encoding = find_encoding(content, name)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        raise StylebreakError(f"{name}: not valid {encoding} at byte {error.start}") from error


def read_text(path: Path) -> str:
    """Read and decode the file at `path`. Raise StylebreakError if it is unreadable or binary."""
    return decode(read_bytes(path), str(path))
