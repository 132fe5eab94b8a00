"""`stylebreak evaluate`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from stylebreak.io.output import require_replaceable, write_output
from stylebreak.metrics.editions import score_edition_tasks
from stylebreak.metrics.scores import score
from stylebreak.metrics.solutions import find_leaks, name_directories, read_answers
from stylebreak.report.scores import DOCUMENT_COLUMNS, format_document_errors, format_scores


def evaluate(
    truth: Path,
    solutions: Path,
    /,
    *,
    split: str | None = None,
    train: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    per_document: Path | None = None,
) -> None:
    """Score solutions by PAN's macro F1, for each level.

    Parameters
    ----------
    truth
        The directory of `truth-problem-*.json` files.
    solutions
        The directory that predict wrote.
    split
        Score only this split, such as validation.
    train
        The training data, to report how much of the scored text occurs verbatim in it.
    as_json
        Print JSON instead of a table.
    per_document
        Also write each document's errors to this CSV file.
    """
    if per_document:
        require_replaceable(per_document, "csv", DOCUMENT_COLUMNS)
    directories = name_directories(truth, split)
    answers = read_answers(directories, truth, solutions)
    scores = {name: score(answer.changes for answer in answers[name]) for name in directories}
    task_scores = {name: score_edition_tasks(directories[name], answers[name]) for name in scores}
    leaks = find_leaks(directories, train) if train else {}
    if per_document:
        content = f"{format_document_errors(answers)}\n".encode()
        write_output(per_document, content, "csv", DOCUMENT_COLUMNS)
    if not as_json:
        print(format_scores(scores, leaks, task_scores))
        return
    fields = {name: dataclasses.asdict(scores[name]) | task_scores[name] for name in scores}
    for name, fraction in leaks.items():
        fields[name]["in_train"] = fraction
    print(json.dumps(fields, indent=2))
