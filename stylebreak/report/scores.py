"""The tables of `evaluate` and `train`."""

from collections.abc import Mapping, Sequence

from stylebreak.config.scores import Scores
from stylebreak.metrics.solutions import Answer
from stylebreak.report.tables import Cell, format_table

DOCUMENT_COLUMNS = (
    *("level", "problem", "boundaries", "changes", "errors", "false_positives", "false_negatives"),
    *("false_positive_boundaries", "false_negative_boundaries"),
)
_TASK_HEADINGS = {
    "micro_f1": "micro F1",
    "multi_author_f1": "multi-author F1",
    "paragraph_authors_f1": "paragraph-authors F1",
}


def format_scores(
    scores: Mapping[str, Scores],
    leaks: Mapping[str, float],
    task_scores: Mapping[str, Mapping[str, float]] | None = None,
) -> str:
    """Write a text table with a row for each level.

    Args:
        scores: By level.
        leaks: The fraction of each level's segments that are in the training data. May be empty.
        task_scores: Each level's result of `score_edition_tasks`.

    Returns:
        The table.
    """
    rows = []
    for level, result in scores.items():
        row = {
            "level": level,
            "documents": str(result.documents),
            "macro F1": f"{result.f1:.4f}",
            "95% interval": f"{result.f1_low:.4f}-{result.f1_high:.4f}",
            "macro P": f"{result.precision:.4f}",
            "macro R": f"{result.recall:.4f}",
            "change P": f"{result.change_precision:.4f}",
            "change R": f"{result.change_recall:.4f}",
        }
        for task, value in (task_scores or {}).get(level, {}).items():
            row[_TASK_HEADINGS[task]] = f"{value:.4f}"
        rows.append(row | ({"in train": f"{leaks[level]:.1%}"} if leaks else {}))
    header = list(dict.fromkeys(column for row in rows for column in row))
    return format_table([header, *([row.get(column) for column in header] for row in rows)])


def format_document_errors(answers: Mapping[str, Sequence[Answer]]) -> str:
    """Write CSV with a row for each document. Boundary n lies after segment n, counting from 1.

    Args:
        answers: By level, from `read_answers`.

    Returns:
        The table, with `DOCUMENT_COLUMNS` as its header.
    """
    rows: list[Sequence[Cell]] = [DOCUMENT_COLUMNS]
    for level, level_answers in answers.items():
        for answer in level_answers:
            pairs = list(zip(*answer.changes, strict=True))
            errors = [
                [str(number) for number, pair in enumerate(pairs, 1) if pair == error_pair]
                for error_pair in ((0, 1), (1, 0))
            ]
            error_counts = list(map(len, errors))
            counts = [len(pairs), sum(answer.truth.changes), sum(error_counts), *error_counts]
            rows.append([level, answer.problem_name, *counts, *map(" ".join, errors)])
    return format_table(rows, "csv")
