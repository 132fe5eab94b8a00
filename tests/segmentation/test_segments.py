import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylebreak.errors import TooLargeError
from stylebreak.io.readers import parse_document
from stylebreak.segmentation.segments import split, split_document

TEXTS = st.text("ab Z.?!“”-1\n\r\t\ufeff\u2028é字ع😀", max_size=120)
LINES = st.lists(st.from_regex(r"[a-z]([a-z .\u2028\x0c]*[a-z.])?", fullmatch=True), min_size=1)
PARAGRAPHS = [
    "The harbour froze in the first week of January, and the ferry stayed in port for a month. "
    "Nobody on the island could remember a longer winter.",
    "We ate what we had put by, and when that ran low we cut holes in the ice and fished through "
    "them until dark. It was enough.",
    "By March the channel was open again, and the first boat brought flour, lamp oil and six weeks "
    "of letters.",
]


def split_texts(text, unit="lines"):
    return [segment.text for segment in split(text, unit)]


@given(TEXTS, st.sampled_from(["lines", "paragraphs", "sentences"]))
def test_segments_cover_all_of_the_text_but_whitespace(text, unit):
    end = 0
    for segment in split(text, unit):
        assert end <= segment.start < segment.end
        assert not text[end : segment.start].strip()
        assert "".join(segment.text.split()) == "".join(text[segment.start : segment.end].split())
        end = segment.end
    assert not text[end:].strip()


@given(LINES, st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\r\n \r\n"]), st.booleans())
def test_line_endings_and_blank_lines_do_not_matter(lines, ending, final):
    assert split_texts(ending.join(lines) + ending * final) == lines


def test_a_lone_carriage_return_is_text_beside_newlines():
    assert split_texts("one\rstill one\ntwo") == ["one\rstill one", "two"]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(PARAGRAPHS),
        "\n\n".join(PARAGRAPHS),
        "\r\n\r\n".join(textwrap.fill(text, 60).replace("\n", "\r\n") for text in PARAGRAPHS),
        "\n".join(textwrap.fill(text, 60, initial_indent="    ") for text in PARAGRAPHS),
        "\n\n".join(text.replace(". ", ".\n") for text in PARAGRAPHS),
    ],
    ids=["a line each", "blank lines", "wrapped", "indented", "a sentence a line"],
)
def test_paragraphs_however_they_are_laid_out(text):
    assert split_texts(text, "paragraphs") == PARAGRAPHS


def test_sentences_cross_wrapped_lines_but_not_paragraphs():
    text = "Dr. Lee came\nhome late. She slept\n\nMorning came."
    assert split_texts(text, "sentences") == [
        "Dr. Lee came home late.",
        "She slept",
        "Morning came.",
    ]


def test_a_paragraph_longer_than_sentencex_reads_at_once():
    sentences = [f"Mr. Smith counted {count} boats." for count in range(900)]
    sentences[400] = "And " + "on and " * 4000 + "on."
    assert split_texts(" ".join(sentences), "sentences") == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Seit dem 2. Weltkrieg fährt hier z. B. kein Schiff mehr.",
            "Zum 100. Geburtstag kamen ca. 40 Gäste bzw. Nachbarn.",
            "Der jüngste war 19.",
            "Er blieb bis zum Morgen.",
        ],
        ["La Sra. Ortega llegó tarde al muelle.", "¿Dónde estaba el barco?", "Nadie lo sabía."],
        [
            "Le dernier bateau était déjà parti quand nous sommes arrivés à la rivière.",
            "Nous avons attendu avec M. Roy pendant env. 3 heures.",
        ],
        ["船はもう出た。", "次の便を待つしかない。"],
    ],
    ids=["German", "Spanish", "French", "Japanese"],
)
def test_sentences_follow_the_detected_language(sentences):
    assert split_texts(" ".join(sentences), "sentences") == sentences


def test_language_argument_overrides_detection():
    text = "Die Fähre kam erst am 3. Mai wieder über den Fluss."
    assert [len(split(text, "sentences", language)) for language in (None, "en")] == [1, 2]


def test_sections_start_at_headings():
    text = "Before.\n\n# One\n\n## Empty\n\nFirst.\n\nSecond.\n\n# Two\n\nThird.\n\n# End"
    document = parse_document(text.encode(), "a.md")
    sections = split_document(document, "sections")
    assert [section.text for section in sections] == ["Before.", "First. Second.", "Third."]
    assert document.text[sections[1].start : sections[1].end] == "First.\n\nSecond."


def test_too_many_segments_are_rejected():
    with pytest.raises(TooLargeError, match="200,000 segments"):
        split("a\n" * 200_001)
