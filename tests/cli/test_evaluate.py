import csv
import json

import pytest


def write_labels(directory, prefix, lists):
    directory.mkdir(parents=True, exist_ok=True)
    for number, changes in enumerate(lists, 1):
        (directory / f"{prefix}-problem-{number}.json").write_text(json.dumps({"changes": changes}))


@pytest.fixture
def directories(tmp_path):
    write_labels(tmp_path / "truth/easy/validation", "truth", [[1, 1, 0], [0, 0]])
    write_labels(tmp_path / "out/easy", "solution", [[1, 0, 0], [0, 0]])
    return tmp_path / "truth", tmp_path / "out"


def test_a_worked_example(cli, directories):
    assert json.loads(cli("evaluate", *directories, "--json").out)["easy"] == pytest.approx(
        {
            "documents": 2,
            "boundaries": 5,
            "f1": (2 / 3 + 6 / 7) / 2,
            "f1_low": 2 / 3,
            "f1_high": 1,
            "precision": (1 + 3 / 4) / 2,
            "recall": (1 / 2 + 1) / 2,
            "change_precision": 1,
            "change_recall": 1 / 2,
            "false_alarms": 0,
        }
    )
    assert "0.7619" in cli("evaluate", *directories).out


def test_every_missing_or_mismatched_solution_is_named(cli, directories):
    write_labels(directories[1] / "easy", "solution", [[1, 0]])
    (directories[1] / "easy/solution-problem-2.json").unlink()
    result = cli("evaluate", *directories)
    assert (result.code, result.out) == (1, "")
    assert "solution-problem-1.json: 2 labels for 3 boundaries" in result.err
    assert "solution-problem-2.json: No such file" in result.err


def test_solutions_under_their_split_directory(cli, directories):
    write_labels(directories[1] / "easy/validation", "solution", [[1, 1, 0], [0, 0]])
    assert "from two runs" in cli("evaluate", *directories).err
    for stale in (directories[1] / "easy").glob("*.json"):
        stale.unlink()
    assert json.loads(cli("evaluate", *directories, "--json").out)["easy"]["f1"] == 1


def test_a_label_must_be_0_or_1(cli, directories):
    write_labels(directories[1] / "easy", "solution", [[1, 0.7, 0]])
    assert "solution-problem-1.json: changes.1" in cli("evaluate", *directories).err


def test_the_leak_check(cli, directories):
    truth, out = directories
    (truth / "easy/validation/problem-1.txt").write_text("a\nb\nc\nd")
    (truth / "easy/validation/problem-2.txt").write_text("e\nf\na")
    (truth / "easy/train").mkdir()
    (truth / "easy/train/problem-1.txt").write_text("a\nz\ne")
    result = cli("evaluate", truth, out, "--split", "validation", "--train", truth, "--json")
    assert json.loads(result.out)["easy"]["in_train"] == pytest.approx(3 / 7)


def test_the_errors_of_each_document(cli, directories, tmp_path):
    command = ["evaluate", *directories, "--per-document", path := tmp_path / "errors.csv"]
    cli(*command)
    write_labels(directories[1] / "easy", "solution", [[0, 0, 1], [0, 0]])
    assert cli(*command).code == 0
    header, *rows = csv.reader(path.read_text().splitlines())
    assert dict(zip(header, rows[0], strict=True)) == {
        "level": "easy",
        "problem": "problem-1.txt",
        "boundaries": "3",
        "changes": "2",
        "errors": "3",
        "false_positives": "1",
        "false_negatives": "2",
        "false_positive_boundaries": "3",
        "false_negative_boundaries": "1 2",
    }
    assert rows[1:] == [["easy", "problem-2.txt", "2", "0", "0", "0", "0", "", ""]]
    path.write_text("student,grade\n")
    assert (cli(*command).code, path.read_text()) == (1, "student,grade\n")
