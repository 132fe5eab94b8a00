"""Running jobs, each with the model that suits it."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import metadata
from itertools import tee
from typing import NamedTuple

from stylebreak.batch.engine import Engine, SolutionSettings
from stylebreak.batch.jobs import Job, Problem
from stylebreak.batch.run_record import append_digest, compute_digest
from stylebreak.errors import StylebreakError
from stylebreak.persistence.catalog import DEFAULT, find_model, list_shipped_models
from stylebreak.persistence.directory import SavedModel, read_manifest, read_model
from stylebreak.pipeline.profile import measure_traits
from stylebreak.pipeline.selection import SAMPLE_SIZE, Selection, apply_level_majority, select_model
from stylebreak.progress import track_progress
from stylebreak.segmentation.segments import Unit

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    """The options of `predict` that change its solutions.

    Attributes:
        model: A name or a path. If None, each job gets the shipped model that suits it.
        threshold: If None, the model's own for the level.
        segment: How a problem is segmented.
        probabilities: Whether solutions hold the probabilities.
        author_labels: Whether they hold author labels. If None, where the layout needs them.
    """

    model: str | None = None
    threshold: float | None = None
    segment: Unit = "lines"
    probabilities: bool = False
    author_labels: bool | None = None


class Plan(NamedTuple):
    """A job with its loaded model."""

    job: Job
    engine: Engine
    settings: SolutionSettings
    fingerprint: str
    """The digest of all that a solution depends on, apart from its problem."""

    def hash_solution(self, problem: Problem, content: bytes) -> str:
        return compute_digest(self.fingerprint, problem, content.decode("latin-1"))

    def is_current(self, problem: Problem, content: bytes) -> bool:
        """Whether the run record shows that this plan wrote `content` for this `problem`."""
        return self.hash_solution(problem, content) in self.job.record


@dataclass
class RunSummary:
    """Running totals. Boundaries and changes are those of the documents predicted in this run."""

    predicted_count: int = 0
    kept_count: int = 0
    failure_count: int = 0
    boundary_count: int = 0
    change_count: int = 0
    models: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """The duration of each job, without the loading of its model."""

    @property
    def processed_count(self) -> int:
        return self.predicted_count + self.kept_count + self.failure_count


class BatchRunner:
    """Plans and runs jobs. A model is loaded once, when a job first needs it.

    Args:
        options: The options of the run.
        start_engine: Loads a model.

    Raises:
        StylebreakError: If the model does not exist or its manifest is invalid.
    """

    def __init__(self, options: RunOptions, start_engine: Callable[[SavedModel], Engine]) -> None:
        self.summary = RunSummary()
        self._options, self._start_engine = options, start_engine
        self._default_model = options.model or DEFAULT
        self._paths = {} if options.model else list_shipped_models()
        self._paths[self._default_model] = find_model(self._default_model)
        self._manifests = {name: read_manifest(path) for name, path in self._paths.items()}
        self._engines: dict[str, Engine] = {}

    def run_jobs(self, jobs: Sequence[Job], resume: bool = False) -> None:
        """Write every job's solutions. An unreadable problem is logged and counted.

        Args:
            jobs: Their outputs are marked as unfinished until the last has ended.
            resume: Keep each solution that the run record shows to be current.

        Raises:
            StylebreakError: Before any output is changed, if a model cannot be loaded, a file may
                not be replaced, or `resume` finds other options. Later, if a write fails.
        """
        records = dict.fromkeys(job.record for job in jobs)
        options = self._describe_options()
        for job in jobs:
            job.check_output()
        for record in records if resume else ():
            record.load(options)
        selections = apply_level_majority([self._select_model(job) for job in jobs])
        plans = list(map(self._plan_job, jobs, selections))
        for record in records:
            record.start(options)
        total = sum(job.problem_count or 0 for job in jobs) or None
        with track_progress("Predicting", total) as report_progress:
            for plan in plans:
                start_time = time.perf_counter()
                self._run_plan(plan, report_progress)
                self.summary.seconds.append(time.perf_counter() - start_time)
        for record in records:
            record.finish()

    def _plan_job(self, job: Job, selection: Selection) -> Plan:
        """Load the model that was selected for `job`."""
        options, (name, level, reason, _) = self._options, selection
        if reason and (not options.model or level):
            logger.info("%s: model %s; %s", job.path, name, reason)
        if name not in self._engines:
            self._engines[name] = self._start_engine(read_model(self._paths[name]))
            self.summary.models.append(name)
        engine = self._engines[name]
        settings = SolutionSettings(
            level,
            engine.manifest.get_threshold(level)
            if options.threshold is None
            else options.threshold,
            options.probabilities,
            job.needs_authors if options.author_labels is None else options.author_labels,
        )
        fingerprint = compute_digest(
            _get_version(), engine.manifest.model_dump_json(), engine.backend_name, settings
        )
        return Plan(job, engine, settings, fingerprint)

    def _describe_options(self) -> dict[str, object]:
        """A model is identified by its manifest, which has the checksums of its files."""
        options = {
            f"--{name.replace('_', '-')}": value for name, value in vars(self._options).items()
        }
        if self._options.model:
            manifest = self._manifests[self._default_model]
            options["--model"] = f"digest {compute_digest(manifest.model_dump_json())}"
        return options

    def _run_plan(self, plan: Plan, report_progress: Callable[[float], None]) -> None:
        job, summary = plan.job, self.summary
        with job.open_output(), job.record.open() as record_stream:
            to_predict, to_write = tee(self._read_pending_problems(plan, report_progress))
            documents = (problem.segments for problem in to_predict)
            solutions = plan.engine.predict_solutions(documents, plan.settings)
            for problem, solution in zip(to_write, solutions, strict=True):
                content = job.write_solution(problem, solution)
                append_digest(record_stream, plan.hash_solution(problem, content))
                summary.predicted_count += 1
                summary.boundary_count += len(solution["changes"])
                summary.change_count += sum(solution["changes"])
                report_progress(summary.processed_count)

    def _read_pending_problems(
        self, plan: Plan, report_progress: Callable[[float], None]
    ) -> Iterator[Problem]:
        job = plan.job
        for problem in job.read_problems():
            if isinstance(problem, StylebreakError):
                self.summary.failure_count += 1
                logger.error(str(problem))
            elif job.record.has_digests and job.keep_solution(
                problem, partial(plan.is_current, problem)
            ):
                self.summary.kept_count += 1
                report_progress(self.summary.processed_count)
            else:
                yield problem

    def _select_model(self, job: Job) -> Selection:
        if self._options.model and (job.level or not self._manifests[self._default_model].profiles):
            return Selection(self._default_model, job.level, reason="")
        traits = measure_traits(job.sample_documents(SAMPLE_SIZE))
        return select_model(self._manifests, self._default_model, traits, job.level)


def _get_version() -> str | None:
    with suppress(metadata.PackageNotFoundError):  # predict.py also runs from a bare checkout
        return metadata.version("stylebreak")
    return None
