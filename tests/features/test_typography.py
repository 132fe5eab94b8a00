import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylebreak.features.typography import normalize_typography

WORDS = st.sampled_from(["He", "left", "it’s", "well-known", "3", "él", "дом"])
SPELLINGS = {
    "quote": ['"{}"', "“{}”", "‘{}’", "„{}“", "« {} »", "«\xa0{}\xa0»", "'{}'"],
    "dash": ["{} — and", "{}—and", "{} – and", "{}--and", "{} - and", "{}-and"],
    "ellipsis": ["{}...", "{}…", "{} …", "{} . . ."],
    "question": ["{}?", "{} ?", "{}\u202f?"],
    "stop": ["{}.", "{}. ", "{} ."],
}


@given(st.lists(st.tuples(WORDS, st.sampled_from(sorted(SPELLINGS))), min_size=1), st.randoms())
def test_every_convention_gives_the_same_text(tokens, rng):
    def render_text():
        words = (rng.choice(SPELLINGS[kind]).format(word) for word, kind in tokens)
        text = rng.choice([" ", "  "]).join(words)
        return text.replace("it’s", rng.choice(["it’s", "it's"]))

    assert normalize_typography(render_text()) == normalize_typography(render_text())


@pytest.mark.parametrize(
    ("first", "second"),
    [("a, b", "a; b"), ("its", "it's"), ("a...", "a."), ("a - b", "a b"), ("A", "a")],
)
def test_the_choice_of_punctuation_and_case_is_kept(first, second):
    assert normalize_typography(first) != normalize_typography(second)
