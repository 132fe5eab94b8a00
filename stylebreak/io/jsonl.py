"""Streaming JSON Lines of any size."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stylebreak.config.limits import MAX_BYTES
from stylebreak.errors import StylebreakError, describe_error
from stylebreak.io.text import find_encoding

Record = TypeVar("Record", bound=BaseModel)
_BLOCK_SIZE = 2**20


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Read the lines that are not blank.

    Args:
        path: A text file in any encoding.

    Yields:
        The line's location, for error messages, and the line. One past the size limit is truncated
        to a length that `parse_record` refuses, and the lines after it are still read.

    Raises:
        StylebreakError: If the file is binary.
    """
    with path.open("rb") as stream:
        # Lines of plain ASCII say nothing of the encoding of those after them.
        blocks = iter(lambda: stream.read(_BLOCK_SIZE) + stream.readline(MAX_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    encoding = find_encoding(sample, str(path)) if sample else "ascii"
    with path.open(encoding=encoding, errors="surrogateescape") as text:
        for line_number, line in enumerate(iter(lambda: text.readline(MAX_BYTES + 1), ""), 1):
            remainder = line
            while remainder and not remainder.endswith("\n"):
                remainder = text.readline(_BLOCK_SIZE)
            if len(line) > MAX_BYTES or not line.isspace():
                yield f"{path}, line {line_number}", line


def parse_record(schema: type[Record], location: str, line: str) -> Record:
    """Parse and validate one line.

    Args:
        schema: The pydantic model of a record.
        location: The prefix of an error message, from `read_lines`.
        line: The JSON text.

    Returns:
        The record.

    Raises:
        StylebreakError: If the line is too long, is not JSON, or does not match `schema`.
    """
    if len(line) > MAX_BYTES:
        raise StylebreakError(f"{location}: longer than the limit of {MAX_BYTES // 10**6} MB")
    try:
        return schema.model_validate_json(line)
    except ValidationError as error:
        raise StylebreakError(f"{location}: {describe_error(error)}") from error
