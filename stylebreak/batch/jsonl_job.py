"""A job whose problems and solutions are JSON Lines."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, StrictInt, StrictStr

from stylebreak.batch.jobs import Problem
from stylebreak.batch.run_record import RunRecord, append_bytes
from stylebreak.errors import StylebreakError, prefix_errors
from stylebreak.io.jsonl import parse_record, read_lines
from stylebreak.io.output import name_write_errors, require_replaceable
from stylebreak.segmentation.segments import Unit, split

_SUFFIXES = (".jsonl", ".ndjson", ".json")


class _InputRecord(BaseModel):
    id: StrictInt | StrictStr
    text: str


class JsonLinesJob:
    """See `Job`. Solutions are appended to OUTPUT.partial, which is renamed when it is complete.

    Args:
        path: The input, with an `id` and a `text` on each line.
        output: The file of solutions.
        unit: How a text is segmented.

    Raises:
        StylebreakError: If `path` has another suffix, or `output` is `path` or not a regular file.
    """

    level: str | None = None
    problem_count: int | None = None
    needs_authors = False
    _earlier_solutions: BinaryIO
    _stream: BinaryIO

    def __init__(self, path: Path, output: Path, unit: Unit) -> None:
        if path.suffix.lower() not in _SUFFIXES:
            raise StylebreakError(
                f"{path}: --input is a directory or a .jsonl file; analyze reads a single text"
            )
        if output.exists() and (not output.is_file() or output.samefile(path)):
            raise StylebreakError(f"{output}: --output for JSON Lines must be another file")
        self.path, self.output, self._unit = path, output.resolve(), unit
        self.record = RunRecord(self.output.parent, f".{self.output.name}")
        self._partial = self.output.with_name(f"{self.output.name}.partial")
        self._is_keeping = False

    def sample_documents(self, count: int) -> Iterator[list[str]]:
        problems = islice(self.read_problems(), count)
        return (problem.segments for problem in problems if isinstance(problem, Problem))

    def read_problems(self) -> Iterator[Problem | StylebreakError]:
        for location, line in read_lines(self.path):
            try:
                record = parse_record(_InputRecord, location, line)
                with prefix_errors(location):
                    segments = split(record.text, self._unit)
                yield Problem(record.id, [segment.text for segment in segments])
            except StylebreakError as error:
                yield error

    def check_output(self) -> None:
        for path in (self.output, self._partial):
            require_replaceable(path, "solutions")

    @contextmanager
    def open_output(self) -> Iterator[None]:
        with name_write_errors(self._partial):
            if self.record.has_digests and self.output.exists() and not self._partial.exists():
                shutil.copyfile(self.output, self._partial)
        self._is_keeping = True
        with (
            self._partial.open("ab", buffering=0) as self._stream,
            self._partial.open("rb") as self._earlier_solutions,
        ):
            yield
            self._stop_keeping(self._earlier_solutions.tell())
        if self._partial.stat().st_size or not any(read_lines(self.path)):
            require_replaceable(self.output, "solutions")  # it may have appeared during the run
            self._partial.replace(self.output)
        else:  # no line was a problem, so an earlier output is worth more
            self._partial.unlink()

    def keep_solution(self, problem: Problem, is_current: Callable[[bytes], bool]) -> bool:
        """The solutions are in the input's order, so only a prefix of the file can be kept."""
        if self._is_keeping:
            line = self._earlier_solutions.readline()
            if not is_current(line):
                self._stop_keeping(self._earlier_solutions.tell() - len(line))
        return self._is_keeping

    def write_solution(self, problem: Problem, solution: dict[str, object]) -> bytes:
        self._stop_keeping(0)
        line = json.dumps({"id": problem.key, **solution}).encode() + b"\n"
        append_bytes(self._stream, line)
        return line

    def _stop_keeping(self, kept_size: int) -> None:
        if self._is_keeping:
            self._stream.truncate(kept_size)
            self._is_keeping = False
