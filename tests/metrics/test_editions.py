"""The further tasks of PAN 2020 to 2022, against the scikit-learn calls of their evaluators."""

import json
from itertools import chain, pairwise

import pytest
from sklearn.metrics import f1_score

TRUTH = [[1, 1, 1], [1, 2, 1, 3], [1, 2, 2], [1, 2, 3, 4, 4, 4], [1, 1]]
PREDICTION = [[1, 2, 2], [1, 2, 1, 2], [1, 2, 2], [1, 2, 3, 4, 5, 6], [1, 1]]


def build_labels(authors):
    changes = [int(left != right) for left, right in pairwise(authors)]
    return {"changes": changes, "multi-author": max(changes), "paragraph-authors": authors}


def write_labels(directory, prefix, documents):
    directory.mkdir(parents=True, exist_ok=True)
    for number, labels in enumerate(documents, 1):
        (directory / f"{prefix}-problem-{number}.json").write_text(json.dumps(labels))


def compute_f1(key, **options):
    labels = [[build_labels(authors)[key] for authors in side] for side in (TRUTH, PREDICTION)]
    if key != "multi-author":
        labels = [list(chain(*side)) for side in labels]
    return f1_score(*labels, zero_division=0, **options)


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [
        (
            "dataset-wide",
            {
                "micro_f1": compute_f1("changes", average="micro"),
                "multi_author_f1": compute_f1("multi-author", average="micro"),
            },
        ),
        (
            "pan21",
            {
                "multi_author_f1": compute_f1("multi-author", average="macro"),
                "paragraph_authors_f1": compute_f1(
                    "paragraph-authors", average="macro", labels=[1, 2, 3, 4]
                ),
            },
        ),
        (
            "dataset2",
            {
                "paragraph_authors_f1": compute_f1(
                    "paragraph-authors", average="macro", labels=[1, 2, 3, 4, 5]
                )
            },
        ),
        ("dataset1", {}),
    ],
)
def test_each_edition_is_scored_by_its_own_rule(cli, tmp_path, dataset, expected):
    truth = tmp_path / dataset / "test"
    write_labels(truth, "truth", map(build_labels, TRUTH))
    write_labels(tmp_path / "out", "solution", map(build_labels, PREDICTION))
    scores = json.loads(cli("evaluate", truth, tmp_path / "out", "--json").out)["all"]
    assert {key: scores[key] for key in scores if key.endswith("_f1")} == pytest.approx(expected)
    table = cli("evaluate", truth, tmp_path / "out").out
    assert all(f"{value:.4f}" in table for value in expected.values())


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"changes": [0, 0]}, "problem-1.txt lacks multi-author"),
        (build_labels([1, 1, 1]) | {"paragraph-authors": [1]}, "1 paragraph-authors for 3"),
    ],
)
def test_incomplete_author_labels_are_refused(cli, tmp_path, labels, cause):
    write_labels(tmp_path, "truth", map(build_labels, TRUTH))
    write_labels(tmp_path, "solution", [labels, *map(build_labels, PREDICTION[1:])])
    assert cause in cli("evaluate", tmp_path, tmp_path).err
