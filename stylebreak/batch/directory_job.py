"""A job whose problems and solutions are files in PAN's layout."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from stylebreak.batch.jobs import Problem
from stylebreak.batch.run_record import RunRecord
from stylebreak.datasets.pan import SOLUTION_PATTERN, ProblemDirectory, get_solution_name
from stylebreak.errors import StylebreakError
from stylebreak.io.output import remove_temporary_files, require_replaceable, write_atomically
from stylebreak.pipeline.profile import sample_evenly
from stylebreak.segmentation.segments import Unit, read_segments


class DirectoryJob:
    """See `Job`. A solution is written atomically, into a file of its own."""

    def __init__(
        self, directory: ProblemDirectory, output_directory: Path, unit: Unit, record: RunRecord
    ) -> None:
        self.path, self.level, self.record = directory.path, directory.level, record
        self.problem_count: int | None = len(directory.names)
        self.needs_authors = directory.edition is not None
        self._names, self._output_directory, self._unit = directory.names, output_directory, unit

    def sample_documents(self, count: int) -> Iterator[list[str]]:
        for name in sample_evenly(self._names, count):
            with suppress(StylebreakError):
                yield read_segments(self.path / name, self._unit)

    def read_problems(self) -> Iterator[Problem | StylebreakError]:
        for name in self._names:
            try:
                yield Problem(name, read_segments(self.path / name, self._unit))
            except StylebreakError as error:
                # An earlier run's solution must not pass for this run's.
                self._get_solution_path(name).unlink(missing_ok=True)
                yield error

    def check_output(self) -> None:
        if self._output_directory.is_dir():
            solution_names = set(map(get_solution_name, self._names))
            for entry in list(os.scandir(self._output_directory)):
                if entry.name in solution_names and entry.is_file():
                    require_replaceable(Path(entry), "solutions")

    @contextmanager
    def open_output(self) -> Iterator[None]:
        remove_temporary_files(self._output_directory, SOLUTION_PATTERN)
        yield

    def keep_solution(self, problem: Problem, is_current: Callable[[bytes], bool]) -> bool:
        try:
            return is_current(self._get_solution_path(problem.key).read_bytes())
        except OSError:
            return False

    def write_solution(self, problem: Problem, solution: dict[str, object]) -> bytes:
        content = json.dumps(solution).encode()
        write_atomically(self._get_solution_path(problem.key), content)
        return content

    def _get_solution_path(self, key: int | str) -> Path:
        return self._output_directory / get_solution_name(str(key))


def create_directory_jobs(
    directories: Sequence[ProblemDirectory], output_directory: Path, unit: Unit
) -> list[DirectoryJob]:
    """Create a job for each directory of problems.

    Args:
        directories: From `find_problem_directories`.
        output_directory: The root of the solutions.
        unit: How a problem is segmented.

    Returns:
        The jobs, with one run record for each directory of solutions.
    """
    paths = [output_directory / directory.solutions for directory in directories]
    records = {path: RunRecord(path) for path in paths}
    return [
        DirectoryJob(directory, path, unit, records[path])
        for directory, path in zip(directories, paths, strict=True)
    ]
