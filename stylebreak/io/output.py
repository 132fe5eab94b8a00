"""Writing outputs: which paths may be replaced, atomic writes, and locks."""

import csv
import io
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Literal

from stylebreak.errors import StylebreakError

OutputKind = Literal["solutions", "html", "csv", "plot"]

GENERATOR = "stylebreak"
"""The name in the metadata of every page and plot."""
_DESCRIPTIONS: dict[OutputKind, str] = {
    "solutions": "a file of solutions",
    "html": "an HTML report",
    "csv": "a CSV table of this command",
    "plot": "a plot",
}
_MAX_INSPECTED_BYTES = 2**24
_SOLUTION_KEYS = {"id", "changes", "probabilities", "multi-author", "paragraph-authors"}
_SOLUTION_PREFIXES = (b'{"id": ', b'{"changes": ')
_HTML_SIGNATURE = re.compile(
    rf'(?is)\s*<!doctype html>(?:(?!<body).)*?(<meta name="generator" content="{GENERATOR}">'
    rf"|· {GENERATOR}</title>)".encode()
)
# Anchored at matplotlib's file header, since a document that embeds a plot has its metadata.
_PLOT_SIGNATURE = re.compile(
    rb"(?s)\x89PNG.{,64}tEXtSoftware\0NAME"
    rb"|<\?xml[^>]*>\s*<!DOCTYPE svg.{,1024}<cc:Agent>\s*<dc:title>NAME</dc:title>"
    rb"|%PDF-1\.4\n%\xac\xdc \xab\xba\n.*/Creator \(NAME\)".replace(b"NAME", GENERATOR.encode())
)


def require_replaceable(path: Path, kind: OutputKind, columns: Sequence[str] = ()) -> None:
    """Refuse an output path whose content a write would destroy.

    A path may be written if it does not exist, is an empty file, or holds an earlier stylebreak
    output of the same kind. Call this before the work, and `write_output` after it.

    Args:
        path: The output path. A symbolic link is followed.
        kind: How an earlier output is recognised: `solutions` by the keys of every line, `html`
            by its generator tag or title, `csv` by its header, and `plot` by its metadata.
        columns: For `csv`, the header that the command writes.

    Raises:
        StylebreakError: If `path` is anything else.
    """
    with name_write_errors(path):
        if not path.exists():
            return
        if not path.is_file():
            raise StylebreakError(f"{path}: exists and is not a regular file; name another file")
        with path.open("rb") as stream:
            if stream.peek(1) and not _is_own_output(stream, kind, columns):
                raise StylebreakError(
                    f"{path}: exists and is not {_DESCRIPTIONS[kind]} that stylebreak wrote; "
                    "name another file, or remove this one"
                )


def _is_own_output(stream: BinaryIO, kind: OutputKind, columns: Sequence[str]) -> bool:
    if kind == "solutions":
        return all(map(_is_solution, iter(lambda: stream.readline(_MAX_INSPECTED_BYTES), b"")))
    content = stream.read(_MAX_INSPECTED_BYTES)
    if kind == "html":
        return bool(_HTML_SIGNATURE.match(content))
    if kind == "plot":
        return bool(_PLOT_SIGNATURE.match(content))
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(content.decode("utf-8-sig", "replace"), newline=""))
        return bool(columns) and next(rows, None) == list(columns)
    return False


def _is_solution(line: bytes) -> bool:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        # An interrupted run can leave a truncated last line.
        return (
            len(line) < _MAX_INSPECTED_BYTES
            and not line.endswith((b"\n", b"}"))
            and any(prefix.startswith(line[: len(prefix)]) for prefix in _SOLUTION_PREFIXES)
        )
    return isinstance(fields, dict) and "changes" in fields and fields.keys() <= _SOLUTION_KEYS


def write_output(path: Path, content: bytes, kind: OutputKind, columns: Sequence[str] = ()) -> None:
    """Write a file that the user named, atomically and through a symbolic link.

    Args:
        path: The output path.
        content: The whole file.
        kind: See `require_replaceable`.
        columns: See `require_replaceable`.

    Raises:
        StylebreakError: If `path` may not be replaced, or cannot be written.
    """
    require_replaceable(path, kind, columns)
    write_atomically(path.resolve() if path.is_symlink() else path, content)


@contextmanager
def name_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into a StylebreakError that names `path`."""
    try:
        yield
    except OSError as error:
        raise StylebreakError(f"cannot write {path}: {error.strerror or error}") from error


def _make_temporary_path(path: Path) -> str:
    directory, name = os.path.split(path)
    return os.path.join(directory, f".{name}.{os.urandom(4).hex()}.tmp")


def write_atomically(path: Path, content: bytes) -> None:
    """Write the whole of `content` or nothing. Missing parent directories are created.

    Args:
        path: The file to create or replace.
        content: The whole file.

    Raises:
        StylebreakError: If the file cannot be written.
    """
    temporary_path = _make_temporary_path(path)
    with name_write_errors(path):
        try:
            try:
                stream = open(temporary_path, "xb")  # noqa: SIM115
            except FileNotFoundError:  # rare, so not worth a system call for every solution
                path.parent.mkdir(parents=True, exist_ok=True)
                stream = open(temporary_path, "xb")  # noqa: SIM115
            with stream:
                stream.write(content)
            os.replace(temporary_path, path)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary_path)
            raise


@contextmanager
def create_temporary_directory(path: Path) -> Iterator[Path]:
    """Yield an empty hidden directory beside `path`, and remove what is left of it afterwards."""
    directory = Path(_make_temporary_path(path))
    directory.mkdir(parents=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def remove_temporary_files(directory: Path, pattern: str) -> None:
    """Remove what a killed process left of its writes.

    Args:
        directory: Where the outputs are.
        pattern: A glob pattern for the names of the outputs.
    """
    for path in directory.glob(f".{pattern}.{'[0-9a-f]' * 8}.tmp"):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def require_writable(directory: Path) -> None:
    """Create `directory`, and fail before the work if nothing can be written into it.

    Raises:
        StylebreakError: If a file cannot be created there.
    """
    try:
        directory.mkdir(parents=True, exist_ok=True)
        probe = Path(_make_temporary_path(directory / "probe"))
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise StylebreakError(f"cannot write into {directory}: {error.strerror}") from error


@contextmanager
def lock_output(output: Path, lock_path: Path) -> Iterator[None]:
    """Keep other processes from writing `output` during the block.

    The operating system releases the lock when its process ends, so the file that a killed process
    leaves blocks nothing.

    Args:
        output: The path that an error names.
        lock_path: The lock file. It is removed afterwards, and so is its directory if that was
            created here and is empty.

    Raises:
        StylebreakError: At once, if another process holds the lock or it cannot be created.
    """
    from filelock import FileLock, Timeout

    lock, is_new_directory = FileLock(lock_path), not lock_path.parent.exists()
    with name_write_errors(output):
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise StylebreakError(f"{output}: another stylebreak run is writing it") from error
    try:
        yield
    finally:
        with suppress(OSError):  # before the release, so that no process locks an unlinked file
            lock_path.unlink()
        lock.release()
        if is_new_directory:
            with suppress(OSError):
                lock_path.parent.rmdir()
