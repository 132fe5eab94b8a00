"""Scores over several runs of a system, and paired tests between two systems."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylebreak.metrics.scores import bootstrap_f1, compute_interval, compute_macro_f1


@dataclass(frozen=True)
class Run:
    """The results of one model, or of one directory of solutions."""

    counts: dict[str, NDArray]
    """By level: [documents, 2, 2]."""
    minutes: float | None = None
    """The training time."""
    speeds: dict[str, float] = field(default_factory=dict)
    """By level: boundaries per second."""


class Difference(NamedTuple):
    """A difference in macro F1, with its 95% interval and two-sided p-values."""

    value: float
    low: float
    high: float
    bootstrap_p: float
    """Tests whether these models would differ on other documents."""
    seeds_p: float | None
    """Tests whether other seeds would differ on these documents."""


class Row(NamedTuple):
    """One system at one level."""

    level: str
    system: str
    runs: int
    f1: float
    """The mean over the runs."""
    low: float
    high: float
    minutes: float | None
    speed: float | None
    difference: Difference | None


def compute_difference(counts: NDArray, baseline_counts: NDArray) -> Difference:
    """Test a system against a baseline, by a paired bootstrap and a paired t-test over seeds.

    Args:
        counts: [documents, runs, 2, 2].
        baseline_counts: The same for the baseline. Runs are paired in order.

    Returns:
        The system's macro F1 minus the baseline's.
    """
    from scipy.stats import ttest_rel

    run_count = counts.shape[1]
    resampled = bootstrap_f1(np.concatenate([counts, baseline_counts], 1))  # [resamples, all runs]
    differences = (resampled[:, :run_count].mean(1) - resampled[:, run_count:].mean(1)).round(12)
    tail_count = min((differences <= 0).sum(), (differences >= 0).sum())
    bootstrap_p = min(2 * (tail_count + 1) / (len(differences) + 1), 1)
    f1, baseline_f1 = compute_macro_f1(counts.sum(0)), compute_macro_f1(baseline_counts.sum(0))
    seeds_p = None
    if run_count == len(baseline_f1) > 1 and np.ptp(f1 - baseline_f1) > 1e-12:  # else no variance
        with warnings.catch_warnings(action="ignore"):
            seeds_p = float(ttest_rel(f1, baseline_f1).pvalue)
    value = f1.mean() - baseline_f1.mean()
    return Difference(value, *compute_interval(differences), bootstrap_p, seeds_p)


def compare_systems(systems: Mapping[str, Sequence[Run]], against: Mapping[str, str]) -> list[Row]:
    """Score several systems on the same documents.

    Args:
        systems: The runs of each system, by name.
        against: The name of each system's baseline. A system without one is not tested.

    Returns:
        A row for each level and system.
    """
    rows = []
    for level in next(iter(systems.values()))[0].counts:
        counts = {  # [documents, runs, 2, 2]
            name: np.stack([run.counts[level] for run in runs], 1) for name, runs in systems.items()
        }
        for name, runs in systems.items():
            baseline = against.get(name, name)
            is_tested = baseline != name
            rows.append(
                Row(
                    level,
                    name,
                    len(runs),
                    float(compute_macro_f1(counts[name].sum(0)).mean()),
                    *compute_interval(bootstrap_f1(counts[name]).mean(1)),
                    _average_known([run.minutes for run in runs]),
                    _average_known([run.speeds.get(level) for run in runs]),
                    compute_difference(counts[name], counts[baseline]) if is_tested else None,
                )
            )
    return rows


def _average_known(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
