import pytest

from stylebreak.pipeline.formatting import FormattingChange, find_formatting_changes

SENTENCES = "We came.{0}We saw them.{0}They left.{0}So did we."


@pytest.mark.parametrize(
    ("kind", "before", "after", "first", "second"),
    [
        ("quotes", "straight", "curly", 'a "b" c "d"', "a “b” c “d”"),
        ("quotes", "low", "guillemets", "a „b“ c „d“", "a «b» c «d»"),
        ("apostrophes", "straight", "curly", "it's Jo's", "it’s Jo’s"),
        ("dashes", "spaced hyphen", "unspaced em dash", "a - b - c", "a—b—c"),
        ("dashes", "double hyphen", "spaced en dash", "a--b--c", "a – b – c"),
        ("ellipses", "three dots", "one character", "a... b...", "a… b…"),
        (
            "spacing",
            "one space after a sentence",
            "two spaces after a sentence",
            SENTENCES.format(" "),
            SENTENCES.format("  "),
        ),
    ],
)
def test_a_pasted_segment_gives_two_changes(kind, before, after, first, second):
    assert find_formatting_changes([first, "No marks", second, first]) == [
        FormattingChange(kind, before, after, 0, 2),
        FormattingChange(kind, after, before, 2, 3),
    ]


@pytest.mark.parametrize(
    "segments",
    [
        ["it's Jo's", "it’s", "it's Jo's"],
        ["it's Jo's", "it’s Jo's and Al’s", "it's Jo's"],
        ["a—b—c", "pages 3 – 5 and 7 - 9, or 4 - 2 and 1 – 2"],
    ],
)
def test_single_occurrences_mixed_segments_and_ranges_are_no_change(segments):
    assert find_formatting_changes(segments) == []
