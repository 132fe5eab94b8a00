"""A model's measured error rates, each with the data that it was measured on."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from stylebreak.config.scores import Scores
from stylebreak.pipeline.result import Analysis

_MAX_UNGROUPED_NAMES = 3
COLUMNS = ("Data", "Marks wrong", "Changes missed", "One-author documents marked")


class ErrorRates(NamedTuple):
    """The mean rates over the genres of one data set. None where a rate is undefined."""

    data: str
    genres: list[str]
    false_discovery_rate: float | None
    miss_rate: float | None
    false_positive_rate: float | None

    def format_cells(self) -> list[str]:
        """Return the cells under COLUMNS."""
        rates = self.false_discovery_rate, self.miss_rate, self.false_positive_rate
        name = f"{self.data} ({len(self.genres)} genres)" if len(self.genres) > 1 else self.data
        return [name, *("–" if rate is None else f"{rate:.0%}" for rate in rates)]


def summarize_error_rates(result: Analysis, by_genre: bool = False) -> list[ErrorRates]:
    """Return a row for each data set in the model's scores.

    Args:
        result: Its `scores` are named by level, by genre, or as `data set/genre`.
        by_genre: Give each genre its own row.
    """
    scores = result.scores
    names = [result.level] if result.level and result.level in scores else list(scores)
    is_many = sum("/" not in name for name in names) > _MAX_UNGROUPED_NAMES
    groups: dict[str, list[str]] = {}
    for name in names:
        data_set = name.rpartition("/")[0] or (is_many and (result.validation_data or "all"))
        groups.setdefault(name if by_genre else data_set or name, []).append(name)
    return [
        _average_scores(data if len(genres) > 1 else genres[0], genres, [scores[g] for g in genres])
        for data, genres in groups.items()
    ]


def _average_scores(data: str, genres: list[str], scores: Sequence[Scores]) -> ErrorRates:
    with_changes = [score for score in scores if score.has_changes]
    return ErrorRates(
        data,
        genres,
        _average(1 - score.change_precision for score in with_changes if score.change_recall),
        _average(1 - score.change_recall for score in with_changes),
        _average(score.false_alarms for score in scores if score.false_alarms is not None),
    )


def _average(values: Iterable[float]) -> float | None:
    values = list(values)
    return fmean(values) if values else None


def describe_error_rates(result: Analysis) -> str:
    """Return the sentences that introduce the table, or that state that there is none."""
    if not result.scores:
        return f"The error rates of the model {result.model} have not been measured."
    data = f" ({result.validation_data})" if result.validation_data else ""
    text = (
        f"The model {result.model} had these error rates on its validation data{data}. "
        "On other kinds of text they can be higher."
    )
    if not result.is_default:
        text += " They are for the default settings, which this result does not use."
    return text
