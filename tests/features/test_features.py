import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from stylebreak.config.encoders import NgramSettings, TransformerSettings
from stylebreak.features.bags import NgramBags
from stylebreak.features.characters import Characters
from stylebreak.features.ngrams import FAMILIES, count_ngrams
from stylebreak.features.overlap import BUCKETS, fit_idf, measure_overlap
from stylebreak.features.stylometry import NAMES, count_stylometry, measure_stylometry
from stylebreak.features.tokens import TokenWindows
from stylebreak.features.windows import plan_windows

UNIFORM_IDF = np.ones(BUCKETS, np.float32)


def test_stylometric_features_are_counted_in_their_own_segment():
    counts = count_stylometry(Characters(["well... i don’t know", "Yes, it's OK!"]))
    actual = [{NAMES[index]: row[index] for index in np.flatnonzero(row)} for row in counts]
    assert actual[0] == {
        "full stops": 3,
        "curly apostrophes": 1,
        "lower-case letters": 13,
        "starts in lower case": 1,
        "ends with no punctuation": 1,
        "runs of three dots": 1,
        "runs of two dots": 1,
        "sentences that start in lower case": 1,
        "contractions with a curly apostrophe": 1,
        "one-letter words in lower case": 1,
        "words of 1 letter": 2,
        "words of 3 letters": 1,
        "words of 4 letters": 2,
    }
    assert actual[1]["capitals in a row"] == actual[1]["ends with an exclamation mark"] == 1


def test_overlap_is_the_dot_product_of_weighted_counts():
    products = measure_overlap(Characters(["a b b", "B c", "d"]), ["word2", "word"], UNIFORM_IDF)
    repeated_weight = 1 + np.log(2)
    np.testing.assert_allclose(products[0], np.diag([2, 1, 0]))
    np.testing.assert_allclose(
        products[2],
        [[1 + repeated_weight**2, repeated_weight, 0], [repeated_weight, 2, 0], [0, 0, 1]],
        1e-6,
    )


def test_idf_counts_the_segments_that_contain_an_ngram():
    idf = fit_idf([Characters(["a a b", "a"]), Characters(["a c"])], ["word"])
    buckets = [count_ngrams(Characters([word]), ["word"]).ngram[0] % BUCKETS for word in "abd"]
    np.testing.assert_allclose(idf[buckets], np.log1p([4 / 4, 4 / 2, 4 / 1]), 1e-3)


@given(st.lists(st.text(st.characters(exclude_categories=()), max_size=12), min_size=1, max_size=4))
def test_any_text_gives_finite_features(segments):
    text = Characters(segments)
    assert np.isfinite(measure_stylometry(text)).all()
    products = measure_overlap(text, list(FAMILIES), UNIFORM_IDF)
    assert np.isfinite(products).all()
    assert products.shape == (2 * len(FAMILIES), len(segments), len(segments))


def test_visually_identical_texts_are_canonicalised():
    assert Characters(["a\xa0ca\xadfe\u0301"]).segments == ["a caf\xe9"]


@given(st.lists(st.integers(1, 20), min_size=1, max_size=40), st.integers(0, 30))
def test_every_boundary_has_one_window_that_sees_both_sides(sizes, overlap):
    windows = plan_windows(sizes, 40, overlap)
    owned = [index for window in windows for index in range(window.first, window.last)]
    assert owned == list(range(len(sizes)))
    for start, first, last, stop in windows:
        assert sum(sizes[start:stop]) <= 40
        assert start <= first
        assert last < stop or last == len(sizes)


def test_segment_indices_beyond_16_bits_do_not_overflow():
    segments = ["a"] * 2**16 + ["b c", "a"]
    bags = NgramBags(NgramSettings(families=("word",)), None)
    (actual,), (expected,) = bags(segments, 0), bags(segments[-3:], 0)
    assert actual["bag_sizes"].tolist() == [1] * 2**16 + [2, 1]
    assert actual["ids"][-4:].tolist() == expected["ids"].tolist()


@pytest.fixture
def windows(encoder):
    tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))
    return TokenWindows(TransformerSettings(name="tiny", window=16), tokenizer)


def test_a_long_segment_keeps_both_ends(windows):
    (inputs,) = windows(["river stone " + "mud " * 9000 + "boat fish", "coin"], 0)
    tokens = [windows.tokenizer.id_to_token(token_id) for token_id in inputs["ids"]]
    assert " ".join(tokens) == "[CLS] river stone mud mud boat fish [SEP] [CLS] coin [SEP]"
    assert inputs["separators"].tolist() == [7, 10]


def test_a_special_token_in_the_text_is_text(windows):
    (inputs,) = windows(["[SEP]", "coin"], 0)
    assert (inputs["ids"] == windows.separator_id).sum() == 2
