"""The systems that `compare` scores: models, which it runs, and directories of solutions."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from stylebreak.batch.directory_job import create_directory_jobs
from stylebreak.batch.engine import LocalEngine
from stylebreak.batch.runner import BatchRunner, RunOptions
from stylebreak.config.manifest import Manifest
from stylebreak.datasets.pan import ProblemDirectory
from stylebreak.errors import StylebreakError
from stylebreak.metrics.scores import count_confusion
from stylebreak.metrics.significance import Run
from stylebreak.metrics.solutions import name_directories, read_answers
from stylebreak.persistence.catalog import find_model, list_shipped_models
from stylebreak.persistence.directory import MANIFEST, SavedModel, read_manifest
from stylebreak.pipeline.model import Model

logger = logging.getLogger(__name__)


def name_systems(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Group the sources on a command line into systems.

    Args:
        arguments: Each a source, which is a model or a directory of solutions, or NAME=SOURCE.
            Models without a name form one system if only their seeds differ.

    Returns:
        The sources of each system's runs in order of seed, by the system's name.

    Raises:
        StylebreakError: If a source does not exist, or is given twice for one system.
    """
    systems: dict[str, list[tuple[int, str]]] = defaultdict(list)
    names_by_setup: dict[str, str] = {}
    for argument in arguments:
        is_named = "=" in argument and not Path(argument).exists()
        name, source = argument.split("=", 1) if is_named else (argument, argument)
        manifest = _find_manifest(source)
        seed = manifest.recipe.training.seed if manifest else 0
        if manifest and not is_named:
            first_name = names_by_setup.setdefault(_describe_setup(manifest), name)
            name = name if seed in dict(systems[first_name]) else first_name
        if any(_find_source(source).samefile(_find_source(other)) for _, other in systems[name]):
            raise StylebreakError(f"{source} is given twice")
        systems[name].append((seed, source))
    return {
        name: [source for _, source in sorted(runs, key=lambda run: run[0])]
        for name, runs in systems.items()
    }


def gather(
    source: str, truth: Path, split: str | None, load_model: Callable[[SavedModel], Model]
) -> Run:
    """Collect the results of one source.

    Args:
        source: A model, which is run on the problems, or a directory of solutions.
        truth: The root of the labelled problems.
        split: Score only this split.
        load_model: Loads a model on a device.

    Returns:
        The results. A model's speed includes reading and writing, but not loading the model.

    Raises:
        StylebreakError: If a problem or a solution is unreadable, or the solutions are unfinished.
    """
    manifest, directories = _find_manifest(source), name_directories(truth, split)
    if manifest is None:
        return Run(_count_answers(directories, truth, Path(source)))
    logger.info("Running %s.", source)
    options = RunOptions(model=source, author_labels=False)
    runner = BatchRunner(options, lambda saved: LocalEngine(load_model(saved)))
    with TemporaryDirectory() as output:
        runner.run_jobs(create_directory_jobs(list(directories.values()), Path(output), "lines"))
        if failure_count := runner.summary.failure_count:
            raise StylebreakError(f"{truth}: {failure_count} problems cannot be read")
        counts = _count_answers(directories, truth, Path(output))
    speeds = {
        name: float(counts[name].sum() / seconds)
        for name, seconds in zip(directories, runner.summary.seconds, strict=True)
    }
    return Run(counts, manifest.provenance.minutes, speeds)


def is_model(source: str) -> bool:
    return (_find_source(source) / MANIFEST).exists()


def _count_answers(
    directories: dict[str, ProblemDirectory], truth: Path, solutions: Path
) -> dict[str, NDArray]:
    return {
        name: np.stack([count_confusion(*answer.changes) for answer in answers])
        for name, answers in read_answers(directories, truth, solutions).items()
    }


def _find_source(source: str) -> Path:
    if source not in list_shipped_models() and not (source and Path(source).is_dir()):
        raise StylebreakError(f"{source}: neither a model nor a directory of solutions")
    return find_model(source)


def _find_manifest(source: str) -> Manifest | None:
    return read_manifest(_find_source(source)) if is_model(source) else None


def _describe_setup(manifest: Manifest) -> str:
    """Describe how a model was trained, apart from its seed."""
    return manifest.model_dump_json(
        include={"recipe": True, "provenance": {"data", "documents", "started_from"}},
        exclude={"recipe": {"training": {"seed"}}},
    )
