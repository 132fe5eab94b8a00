"""What all commands share: help, and the form of messages."""

import pytest

from stylebreak.errors import escape_control_characters


def test_the_top_level_help_describes_each_command(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    rows = [line.strip("│| ").split() for line in cli("--help").out.splitlines()]
    word_counts = {row[0]: len(row) for row in rows if row}
    for command in ("analyze", "compare", "evaluate", "models", "predict", "train", "verify"):
        assert word_counts[command] > 3


def test_help_keeps_asterisks(cli):
    assert "solution-problem-*.json for each problem-*.txt" in cli("predict", "--help").out


def test_an_unknown_command_is_a_usage_error(cli):
    result = cli("predic")
    assert (result.code, result.err.startswith("stylebreak: ")) == (2, True)
    assert "predict" in result.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\x1b]0;title\x07\rb", r"a\x1b]0;title\x07\rb"),
        ("\x9b2J\u202etxt\udcff", r"\x9b2J\u202etxt\udcff"),
        ("é\tمی\u200cخواهم\n", "é\tمی\u200cخواهم\n"),
    ],
)
def test_only_control_characters_are_escaped(text, expected):
    assert escape_control_characters(text) == expected


def test_an_escape_sequence_in_a_name_stays_text(cli, tmp_path):
    (directory := tmp_path / "in/\x1b[2J").mkdir(parents=True)
    (directory / "problem-1.txt").write_text("One.\nTwo.")
    (directory / "truth-problem-1.json").write_text('{"changes": [0]}')
    (broken_link := directory / "problem-\x1b[31m.txt").symlink_to("nowhere")
    paths = tmp_path / "in", tmp_path / "out"
    results = [cli("predict", "-i", paths[0], "-o", paths[1]), cli("evaluate", *paths)]
    broken_link.unlink()
    results += [cli("evaluate", *paths), cli("compare", *paths), cli("models", "--\x1b[2J")]
    for result in results:
        assert "\x1b" not in result.out + result.err
        assert "x1b" in result.out + result.err
