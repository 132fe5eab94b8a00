from dataclasses import replace

import pytest

from stylebreak import Result
from stylebreak.config.scores import Scores
from stylebreak.io.blocks import REASONS
from stylebreak.metrics.scores import score
from stylebreak.report.contrast import StyleContrast
from stylebreak.report.error_rates import summarize_error_rates
from stylebreak.report.findings import format_count, format_reason, shorten_names
from stylebreak.report.terminal import format_caveat, format_result
from stylebreak.segmentation.segments import split

TEXT = "It's Jo's.\nIt’s Al’s.\nThe end."
RESULT = Result(TEXT, split(TEXT), [0.1, 0.9], 0.5, "mine", {}, None)


def test_a_model_that_compares_only_neighbours_reports_no_author_count():
    assert "1 change of style found in 3 segments.\n" in format_result(RESULT)
    assert RESULT.to_dict()["estimated_author_count"] is None
    assert "Author B" not in RESULT.to_html()


def test_formatting_changes_are_listed_apart():
    assert RESULT.changes == [0, 1]
    assert [change["segment"] for change in RESULT.to_dict()["formatting_changes"]] == [1]
    for output in format_result(RESULT), RESULT.to_html():
        assert "apostrophes: straight → curly" in output


def test_error_rates_are_shown_with_their_data():
    scores: dict[str, Scores] = {
        "long/mixed": score([([1, 1, 0, 0], [1, 0, 0, 0]), ([0, 0], [0, 0])]),
        "long/single": score([([0, 0], [1, 0]), ([0, 0], [0, 0])]),
        "insertions/missed": score([([1, 0], [0, 0])]),
    }
    result = replace(RESULT, scores=scores, validation_data="held-out")
    assert [rates.format_cells() for rates in summarize_error_rates(result)] == [
        ["long (2 genres)", "0%", "50%", "25%"],
        ["insertions/missed", "–", "100%", "–"],
    ]
    for output in " ".join(format_caveat([result]).split()), result.to_html():
        assert "validation data (held-out)" in output and "long (2 genres)" in output
    assert "default settings" in " ".join(format_caveat([result.decide(0.7)]).split())
    assert "have not been measured" in " ".join(format_caveat([RESULT]).split())


def compare(first, second):
    return StyleContrast([first] * 3 + [second] * 3).compare(range(3), range(3, 6))


def test_a_difference_has_rates_and_an_example():
    difference = compare("we came; we saw; we left; we wept.", "we came we saw we left we wept.")
    assert difference == [("semicolons", 37.5, 0, ("we came", ";", " we saw; we left; we wept."))]


def test_typography_is_no_difference():
    straight = '"It\'s late," we said -- and left...  It\'s "over". ' * 5
    assert compare(straight, "“It’s late,” we said—and left… It’s “over”. " * 5) == []


def test_every_reason_has_a_plural():
    plurals = {reason: format_count(2, format_reason(reason)) for reason in REASONS}
    assert plurals["text-boxes"] == "2 text boxes"
    assert plurals["contents"] == "2 contents entries"
    assert not any(plural.endswith("ss") for plural in plurals.values())


@pytest.mark.parametrize(
    ("names", "expected"),
    [(["/a/b/c.txt"], ["c.txt"]), (["a/b/c.txt", "a/bb/c.txt"], ["b/c.txt", "bb/c.txt"])],
)
def test_shorten_names(names, expected):
    assert shorten_names(names) == expected
