"""The further tasks of PAN 2020 to 2022, scored as each edition's evaluator scores them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stylebreak.datasets.pan import ProblemDirectory
from stylebreak.errors import StylebreakError
from stylebreak.metrics.scores import compute_label_scores, compute_macro_f1, count_confusion
from stylebreak.metrics.solutions import Answer


def score_edition_tasks(directory: ProblemDirectory, answers: Sequence[Answer]) -> dict[str, float]:
    """Score the tasks that the edition has beside macro F1 on the changes.

    PAN 2020 takes micro F1 for `multi-author` and `changes`. PAN 2021, whose layout is any other,
    takes macro F1 for `multi-author`, and for `paragraph-authors` over the labels 1 to 4. PAN 2022
    scores `paragraph-authors` in dataset2 only, over the labels 1 to 5.

    Args:
        directory: The ground truth. Its name gives the edition.
        answers: Its documents.

    Returns:
        The scores by JSON key. A task is omitted if the truth or the solutions lack its labels.

    Raises:
        StylebreakError: If only some solutions have a task's labels.
    """
    scores = {}
    if directory.edition == 2020:
        counts = np.sum([count_confusion(*answer.changes) for answer in answers], 0)
        scores["micro_f1"] = _compute_micro_f1(counts)
    if directory.edition != 2022 and (labels := _collect_labels(answers, "multi_author")):
        compute_f1 = _compute_micro_f1 if directory.edition == 2020 else compute_macro_f1
        scores["multi_author_f1"] = float(compute_f1(count_confusion(*labels)))
    scores_authors = directory.edition is None or directory.dataset == "dataset2"
    if scores_authors and (labels := _collect_labels(answers, "segment_authors")):
        max_author = 5 if directory.edition == 2022 else 4
        # Every label outside the range becomes 0, which counts as an error but is not averaged.
        truth, prediction = (
            [author if 0 < author <= max_author else 0 for author in chain(*lists)]
            for lists in labels
        )
        _, _, f1 = compute_label_scores(count_confusion(truth, prediction, max_author + 1))
        scores["paragraph_authors_f1"] = float(f1[1:].mean())
    return scores


def _compute_micro_f1(counts: NDArray) -> float:
    """With one label for each item, micro F1 is the accuracy."""
    return float(counts.trace() / max(counts.sum(), 1))


def _collect_labels(answers: Sequence[Answer], field: str) -> tuple[list, list] | None:
    truth = [getattr(answer.truth, field) for answer in answers]
    prediction = [getattr(answer.solution, field) for answer in answers]
    if None in truth or all(labels is None for labels in prediction):
        return None
    if None in prediction:
        answer = answers[prediction.index(None)]
        key = type(answer.solution).model_fields[field].alias
        raise StylebreakError(f"the solution of {answer.problem_name} lacks {key}, unlike others")
    return truth, prediction
