"""The interface between a batch run and its files."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from stylebreak.batch.run_record import RunRecord
from stylebreak.errors import StylebreakError


class Problem(NamedTuple):
    key: int | str
    """The file name or the JSON Lines id."""
    segments: list[str]


class Job(Protocol):
    """Problems that one model solves at one level, and the storage of their solutions.

    Attributes:
        path: The input.
        level: The level that the path names.
        problem_count: None if it is unknown until the input is read.
        needs_authors: Whether the layout's evaluator scores author labels.
        record: Jobs that write into one directory share one.
    """

    path: Path
    level: str | None
    problem_count: int | None
    needs_authors: bool
    record: RunRecord

    def sample_documents(self, count: int) -> Iterator[list[str]]:
        """Read the segments of up to `count` problems, always the same. Bad ones are skipped."""

    def read_problems(self) -> Iterator[Problem | StylebreakError]:
        """Read every problem in order, with an error in place of one that is unreadable."""

    def check_output(self) -> None:
        """Raise StylebreakError if the job would replace a file that is not a solution."""

    def open_output(self) -> AbstractContextManager[None]:
        """Open the output for `keep_solution` and `write_solution`."""

    def keep_solution(self, problem: Problem, is_current: Callable[[bytes], bool]) -> bool:
        """Keep the problem's earlier solution if `is_current` accepts it, and return if it was."""

    def write_solution(self, problem: Problem, solution: dict[str, object]) -> bytes:
        """Store a solution, and return its bytes as `keep_solution` would read them."""
