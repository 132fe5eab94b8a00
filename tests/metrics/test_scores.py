import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from stylebreak.metrics.scores import score


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=8))
def test_scores_equal_those_of_scikit_learn(pairs):
    truth, prediction = zip(*pairs, strict=True)
    scores = score([(truth, prediction)])
    expected = precision_recall_fscore_support(truth, prediction, average="macro", zero_division=0)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
