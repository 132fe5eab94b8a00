"""`stylebreak predict`."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from stylebreak.batch.directory_job import create_directory_jobs
from stylebreak.batch.engine import Engine, LocalEngine
from stylebreak.batch.jobs import Job
from stylebreak.batch.jsonl_job import JsonLinesJob
from stylebreak.batch.runner import BatchRunner, RunOptions, RunSummary
from stylebreak.cli.options import Threshold
from stylebreak.datasets.pan import find_problem_directories
from stylebreak.errors import StylebreakError, escape_control_characters, require_extra
from stylebreak.io.output import lock_output
from stylebreak.persistence.directory import SavedModel
from stylebreak.pipeline.model import Model
from stylebreak.segmentation.segments import Unit

_LOCK_NAME = ".stylebreak-lock"


def predict(
    *,
    problems: Annotated[Path, Parameter(name=["--input", "-i"], env_var="inputDataset")],
    output: Annotated[Path, Parameter(alias="-o", env_var="outputDir")],
    model: str | None = None,
    split: str | None = None,
    segment: Unit = "lines",
    threshold: Threshold = None,
    probabilities: bool = False,
    author_labels: Annotated[bool | None, Parameter(negative="--no-author-labels")] = None,
    device: str = "auto",
    resume: bool = False,
    engine: Literal["local", "ray"] = "local",
    cache: Path | None = None,
) -> int:
    """Write a `solution-problem-*.json` for each `problem-*.txt`.

    Parameters
    ----------
    problems
        A directory with problems at any depth, or JSON Lines with an id and a text.
    output
        The directory for the solutions; for JSON Lines, the file.
    model
        A shipped model's name, or a model directory. By default, selected for each directory.
    split
        Predict only this split, such as validation.
    segment
        lines is PAN's format; the others segment running text.
    threshold
        The probability from which a boundary is a change. By default, the model's own.
    probabilities
        Add the probability of a change at each boundary to the solutions.
    author_labels
        Add multi-author and paragraph-authors. By default, in the layouts of PAN 2020 and 2022.
    device
        auto, cpu, or a torch device such as cuda:1.
    resume
        Keep the solutions that an earlier run wrote for the same text with the same options.
    engine
        ray joins the cluster at RAY_ADDRESS, or starts one on this machine.
    cache
        A directory that keeps a frozen encoder's embeddings for later runs.
    """
    start_time = time.monotonic()
    jobs, lock_path = _find_jobs(problems, output, split, segment)
    options = RunOptions(model, threshold, segment, probabilities, author_labels)
    with lock_output(output, lock_path):
        runner = BatchRunner(options, _select_engine(engine, device, cache))
        runner.run_jobs(jobs, resume)
    print(_format_summary(runner.summary, time.monotonic() - start_time))
    return 1 if runner.summary.failure_count else 0


def _find_jobs(
    problems: Path, output: Path, split: str | None, unit: Unit
) -> tuple[Sequence[Job], Path]:
    """Return the jobs, and the path of the lock on their output."""
    if not problems.is_file():
        directories = find_problem_directories(problems, split)
        return create_directory_jobs(directories, output, unit), output / _LOCK_NAME
    if split:
        raise StylebreakError(f"--split {split} needs a directory, and {problems} is a file")
    job = JsonLinesJob(problems, output, unit)
    return [job], job.output.with_name(f".{job.output.name}{_LOCK_NAME}")


def _select_engine(engine: str, device: str, cache: Path | None) -> Callable[[SavedModel], Engine]:
    if engine == "local":
        return lambda saved: LocalEngine(Model(saved, device, cache))
    if device not in ("auto", "cpu") or cache:
        raise StylebreakError("--engine ray runs on CPUs, and without --cache")
    with require_extra("ray", "--engine ray"):
        from stylebreak.batch.ray_engine import RayEngine
    return RayEngine


def _format_summary(summary: RunSummary, seconds: float) -> str:
    counts = f"{summary.predicted_count} documents"
    counts += f", {summary.kept_count} solved before" if summary.kept_count else ""
    counts += f", {summary.failure_count} unreadable" if summary.failure_count else ""
    change_rate = summary.change_count / max(summary.boundary_count, 1)
    return escape_control_characters(
        f"model {' + '.join(summary.models)}: {counts}, "
        f"{change_rate:.1%} of {summary.boundary_count} boundaries marked, {seconds:.1f} s"
    )
