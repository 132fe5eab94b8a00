import math

import numpy as np
import pytest

from stylebreak.metrics.scores import count_confusion
from stylebreak.metrics.significance import compute_difference


def build_counts(*error_counts):
    """Ten documents of two boundaries. In each run, that many documents have both labels wrong."""
    return np.array(
        [
            [count_confusion([0, 1], [1, 0] if index < count else [0, 1]) for count in error_counts]
            for index in range(10)
        ]
    )


def test_the_bootstrap_is_paired():
    # The systems differ on one document, which a resample misses with probability .9 ** 10.
    difference = compute_difference(build_counts(4), build_counts(5))
    assert difference.value == pytest.approx(0.1)
    assert (difference.low, difference.high) == pytest.approx((0, 0.3))
    assert difference.bootstrap_p == pytest.approx(2 * 0.9**10, abs=0.05)
    assert difference.seeds_p is None
    assert compute_difference(build_counts(4), build_counts(4))[:4] == (0, 0, 0, 1)


def test_the_t_test_against_a_worked_example():
    # The differences are .1, .2 and .3, so t = .2 / (.1 / sqrt 3), with two degrees of freedom.
    t = 2 * math.sqrt(3)
    difference = compute_difference(build_counts(1, 4, 2), build_counts(2, 6, 5))
    assert difference.seeds_p == pytest.approx(1 - t / math.sqrt(t**2 + 2))
