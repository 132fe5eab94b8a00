import numpy as np
import pytest

from stylebreak import Result, Segment, StylebreakError
from stylebreak.pipeline.decoding import AuthorEvidence

SEGMENTS = [Segment(letter, index, index + 1) for index, letter in enumerate("abcdef")]
RESULT = Result("abcdef", SEGMENTS, [0.6, 0.1, 0.9, 0.8, 0.2], 0.5, "none", {}, None)


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ({}, [1, 0, 1, 1, 0]),
        ({"threshold": 0.75}, [0, 0, 1, 1, 0]),
        ({"min_passage": 2}, [0, 0, 1, 0, 0]),
        ({"min_passage": 9}, [0, 0, 0, 0, 0]),
        ({"authors": 1}, [0, 0, 0, 0, 0]),
        ({"authors": 2, "threshold": 1}, [0, 0, 1, 0, 0]),
        ({"authors": 3, "min_passage": 2}, [0, 1, 0, 1, 0]),
    ],
)
def test_decide(options, changes):
    decided = RESULT.decide(**options)
    assert decided.changes == changes
    if "authors" in options:
        assert len(set(decided.segment_authors)) == options["authors"]


@pytest.mark.parametrize("options", [{"threshold": 2}, {"authors": 7}, {"min_passage": 0}])
def test_decide_names_an_invalid_argument(options):
    with pytest.raises(StylebreakError, match=next(iter(options))):
        RESULT.decide(**options)


def test_without_a_decoder_pair_logits_give_the_least_typical_passage():
    segments = [Segment("x" * 300, 300 * index, 300 * index + 300) for index in range(6)]
    is_outlier = np.arange(6) == 4
    logits = np.where(is_outlier[:, None] != is_outlier, 1.0, -3.0)
    evidence = AuthorEvidence([(np.arange(6), logits)], np.ones((6, 2)), np.full(6, 300), None)
    result = Result("x" * 1800, segments, [0.1, 0.1, 0.1, 0.3, 0.2], 0.5, "none", {}, evidence)
    assert (result.atypical_passages[0].segments, result.atypical_passages[0].score) == (
        range(4, 5),
        1,
    )
    assert result.ranking_score == 0.3
