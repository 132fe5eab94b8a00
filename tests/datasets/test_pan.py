import pytest

from stylebreak.datasets.pan import find_problem_directories


@pytest.mark.parametrize(
    ("root", "subdirectory", "expected"),
    [
        ("easy/project/input", ".", None),
        ("easy/input", ".", None),
        ("easy/project/test", ".", None),
        ("easy/input", "test", None),
        ("easy/input", "Hard/test", "hard"),
        ("easy/Hard", ".", "hard"),
        ("easy/Hard/test", ".", "hard"),
        ("medium", "batch/one", "medium"),
        ("easy/hard/../test", ".", "easy"),
    ],
)
def test_the_level_comes_from_the_input_and_below(tmp_path, root, subdirectory, expected):
    (tmp_path / root / subdirectory).mkdir(parents=True)
    (tmp_path / root / subdirectory / "problem-1.txt").touch()
    (directory,) = find_problem_directories(tmp_path / root)
    assert directory.level == expected


def test_the_working_directory_counts_by_its_name(tmp_path, monkeypatch):
    (root := tmp_path / "hard/validation").mkdir(parents=True)
    (root / "problem-1.txt").touch()
    monkeypatch.chdir(root)
    (directory,) = find_problem_directories(root.relative_to(root))
    assert (directory.level, directory.split) == ("hard", "validation")
