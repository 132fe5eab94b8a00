"""The record of what produced an output, by which --resume knows which solutions are current.

A record is a text file. Its first line holds the run's options as JSON. Each further line is the
digest of one solution together with all that determined it. The file has one name while the run is
unfinished, and another afterwards.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from stylebreak.datasets.pan import UNFINISHED_RECORD
from stylebreak.errors import StylebreakError
from stylebreak.io.output import name_write_errors, write_atomically

FINISHED_RECORD = ".stylebreak-run"
_DIGEST_LENGTH = 16


def compute_digest(*values: object) -> str:
    """Hash values that JSON can encode."""
    content = json.dumps(values).encode()
    return hashlib.blake2b(content, digest_size=_DIGEST_LENGTH // 2).hexdigest()


def append_bytes(stream: BinaryIO, content: bytes) -> None:
    """Write all of `content` to an unbuffered file, where it survives a kill.

    Raises:
        StylebreakError: If the write fails.
    """
    with name_write_errors(Path(stream.name)):
        while content:
            content = content[stream.write(content) :]


class RunRecord:
    """The record of one directory of solutions, or of one JSON Lines file.

    Args:
        directory: Where the record is stored.
        prefix: The start of its file name, which is empty for a directory of solutions.
    """

    def __init__(self, directory: Path, prefix: str = "") -> None:
        self.unfinished_path = directory / f"{prefix}{UNFINISHED_RECORD}"
        self.finished_path = directory / f"{prefix}{FINISHED_RECORD}"
        self._digests = np.empty(0, f"S{_DIGEST_LENGTH}")  # sorted; smaller than a set
        self._is_loaded = False

    def __contains__(self, digest: str) -> bool:
        index = self._digests.searchsorted(digest.encode())
        return digest.encode() in self._digests[index : index + 1]

    @property
    def has_digests(self) -> bool:
        return len(self._digests) > 0

    def load(self, options: Mapping[str, object]) -> None:
        """Read the digests of an earlier run, if there was one.

        Args:
            options: The options of this run, by their names on the command line.

        Raises:
            StylebreakError: If the earlier run had other options.
        """
        path = self.unfinished_path if self.unfinished_path.exists() else self.finished_path
        if not path.exists():
            return
        with path.open("rb") as stream:
            try:
                recorded = dict(json.loads(stream.readline()))
            except (ValueError, TypeError) as error:
                raise StylebreakError(
                    f"{path}: not a valid run record; leave out --resume to start again"
                ) from error
            if differences := [
                f"{name} was {json.dumps(recorded.get(name))}, not {json.dumps(value)}"
                for name, value in options.items()
                if recorded.get(name) != value
            ]:
                raise StylebreakError(
                    f"{path}: the earlier run had other options ({'; '.join(differences)}); "
                    "repeat them, or leave out --resume to start again"
                )
            self._digests = np.sort(np.fromiter(map(bytes.strip, stream), self._digests.dtype))
        self._is_loaded = True

    def start(self, options: Mapping[str, object]) -> None:
        """Mark the output as unfinished. Only the digests that were loaded stay in the record."""
        if not self._is_loaded:
            write_atomically(self.unfinished_path, json.dumps(options).encode())
            self.finished_path.unlink(missing_ok=True)
        elif not self.unfinished_path.exists():
            self.finished_path.replace(self.unfinished_path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the record for `append_digest`."""
        with self.unfinished_path.open("ab", buffering=0) as stream:
            yield stream

    def finish(self) -> None:
        self.unfinished_path.replace(self.finished_path)


def append_digest(stream: BinaryIO, digest: str) -> None:
    # The newline comes first, so that it ends a line that an interrupted run left truncated.
    append_bytes(stream, f"\n{digest}".encode())
