import csv

from stylebreak.report.tables import format_table


def test_text_is_aligned_and_holds_no_control_character():
    table = format_table([["file", "score"], ["a\x1b[2J\nb", 0.5], ["c", None]])
    assert table.split("\n") == ["file        score", r"a\x1b[2J b  0.5", "c"]


def test_csv_holds_no_formula_and_keeps_negative_numbers():
    table = format_table([["=1+1", " @x", "-a", -0.25, "b,\nc"]], "csv")
    assert list(csv.reader([table])) == [["'=1+1", "' @x", "'-a", "-0.25", "b,\nc"]]


def test_markup_is_escaped():
    rows = [["name"], ["a_b|c"]]
    assert r"| a\_b\|c |" in format_table(rows, "markdown")
    assert r"a\_b" in format_table(rows, "latex")
