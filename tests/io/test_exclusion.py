"""The rules that classify blocks with no markup."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylebreak.io.readers import parse_text
from tests.io.samples import BODY, QUOTATION

REFERENCE_LISTS = {
    "APA": [
        "Brook, E., & van Dam, F. (2004). Milk prices and the end of river transport. Rural "
        "Economy, 12(3), 45-67.",
        "Harbour Trust. (n.d.). A short history. https://example.org/history",
    ],
    "Harvard": ["Quill, M.J. (2011) The last ferry. London: Penguin."],
    "MLA": [
        "Abbot, Clare. Estuary Crossings. Northbridge Press, 1987.",
        "---. “Tolls.” Rural Economy, vol. 12, no. 3, 2004, pp. 45-67.",
    ],
    "Chicago": ["Abbot, Clare D. 1987. Estuary Crossings. Chicago: Northbridge Press."],
    "IEEE": [
        "[1] C. D. Abbot, Estuary Crossings, 2nd ed. London: Northbridge, 1987.",
        "[2] E. Brook and F. Dam, “Milk prices,” J. Rural Econ., vol. 12, pp. 45-67, 2004.",
    ],
    "Vancouver": [
        "1. Brook E, Dam F. Milk prices and river transport. J Rural Econ. 2004;12(3):45-67.",
        "2. Quill MJ. The last ferry. London: Penguin; 2011.",
    ],
    "German": [
        "Müller, Hans (1999): Die Fähre. Eine Geschichte. Berlin: Uferverlag.",
        "Özdemir, Ayşe/Krause, Jan: Brücken und Zölle. München 2005, S. 12-40.",
    ],
    "French": ["DUPONT, Émile, Le Bac et le pont, Paris, Éditions du Fleuve, 1998, p. 12."],
    "Russian": ["Иванов И. И. Паром и мост. М.: Наука, 1987.", "Петров П. П. Реки. СПб., 2001."],
}
TITLE_PAGE = [
    "Who Needed the Ferry?",
    "by Alex Example",
    "A thesis submitted in partial fulfilment of the requirements for a degree in History.",
    "Supervisor: Dr. B. Sample",
    "12 March 2024",
]


def assert_excluded(before, middle, after, reasons):
    """Check that blocks before, inside and after the body leave exactly the body."""
    document = parse_text("\n\n".join([*before, *BODY[:2], *middle, *BODY[2:4], *after]))
    assert document.text.split("\n\n") == BODY[:4]
    assert [block.reason for block in document.excluded] == reasons


@pytest.mark.parametrize("entries", REFERENCE_LISTS.values(), ids=REFERENCE_LISTS)
def test_reference_list_without_a_heading(entries):
    assert_excluded([], [], entries, ["references"] * len(entries))


@pytest.mark.parametrize(
    "heading", ["References", "7. Literaturverzeichnis", "Bibliografía consultada:"]
)
def test_heading_makes_informal_entries_references_until_prose_resumes(heading):
    entries = ["Lecture notes, 2019", "www.example.org/ferries"]
    assert_excluded([], [heading, *entries], [], ["headings", "references", "references"])


@pytest.mark.parametrize(
    "sentence",
    ["Die Fähre wurde 1931 verkauft.", "Abbot, C. (1987) argues that the tolls were fair."],
)
def test_sentence_beside_a_reference_list_is_prose(sentence):
    blocks = [BODY[0], sentence, *REFERENCE_LISTS["APA"], sentence]
    assert parse_text("\n\n".join(blocks)).text.split("\n\n") == [BODY[0], sentence, sentence]


def test_short_paragraph_with_the_usual_first_line_indent_is_prose():
    paragraphs = [BODY[0], "That was the end of it.", BODY[1]]
    text = "\n\n".join(textwrap.fill(x, initial_indent="    ") for x in paragraphs)
    assert parse_text(text).text.split("\n\n") == paragraphs


def test_stanza_with_indented_lines_is_one_paragraph():
    stanzas = ["No boatman now\n    To take the fare\nNo bell, no prow\n    No lantern there"] * 2
    assert parse_text("\n\n".join(stanzas)).text.split("\n\n") == [
        " ".join(stanza.split()) for stanza in stanzas
    ]


def test_wrapped_references_with_hanging_indents():
    entries = [textwrap.fill(x, 60, subsequent_indent="    ") for x in REFERENCE_LISTS["APA"]]
    block = "\n".join(["References", *entries])
    assert_excluded([], [], [block], ["headings", "references", "references"])


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (f"    {QUOTATION}", "quotations"),
        (f"\t{QUOTATION} (Abbot, 1987, p. 3)", "quotations"),
        (f"“{QUOTATION}” (Abbot 12)", "quotations"),
        (f"> {QUOTATION}\n> {QUOTATION}", "quotations"),
        ("“Time and tide wait for nobody.”\n— An Old Proverb", "quotations"),
        ("Figure 2. The ferry at low water.", "captions"),
        ("Abbildung 3.1: Die Fähre.", "captions"),
        ("CHAPTER II.", "headings"),
        ("2. The thaw", "headings"),
        ("How the land was won", "headings"),
        ("for (i = 0; i < n; i++) { total += price[i]; }", "code"),
        ("y = 3x − 2", "formulas"),
        ("- 7 -", "page-headers"),
        ("* * *", "symbols"),
    ],
)
def test_block_between_paragraphs_is_excluded(block, reason):
    assert_excluded([], [block], [], [reason])


@pytest.mark.parametrize(
    "paragraph",
    [
        "see you there",
        "See you on Tuesday then",
        "I never said that",
        "“Wait for the boat”",
        "— Attends le bateau",
        "「船はもう出た」",
        "i love it <3",
        "The company never paid again.[4]",
        "The company never paid again.12",
        "The company never paid again.4,5",
        "The company never paid again.†",
        "The company never paid again. (Abbot, 1987, p. 4)",
        "Me too",
        f"  {BODY[5]}",
        "Figure 2 shows the ferry at low water.",
        "However, Abbot (1987) argues that the tolls were fair (p. 12).",
        "In 1987, Northbridge Press published the accounts.",
        "London, Paris and Rome all had ferries in 1850.",
        "19. Jahrhundert heißt für uns Dampf.",
        f"\t{QUOTATION}",
        f"“{QUOTATION}”",
    ],
)
def test_ambiguous_block_is_prose(paragraph):
    paragraphs = [*BODY[:2], paragraph, *BODY[2:4]]
    assert parse_text("\n\n".join(paragraphs)).text.split("\n\n") == list(
        map(str.strip, paragraphs)
    )


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["ok so i went there", "Nobody was home", "weird"],
        ["Hi Tom,", BODY[0], "Thanks for everything", "Anna"],
        ["Tom: running late", "Anna: Where are you", BODY[0]],
        [f"    {paragraph}" for paragraph in BODY[:3]],
        ["Tom,", "Got the parcel today", BODY[0], "Will call tomorrow", BODY[1]],
        [BODY[0], "“Who is there?”", "Tom shrugged", BODY[1]],
    ],
    ids=["chat", "letter", "transcript", "all indented", "e-mail", "dialogue"],
)
def test_nothing_is_excluded_from(paragraphs):
    assert parse_text("\n\n".join(paragraphs)).text.split("\n\n") == list(
        map(str.strip, paragraphs)
    )


@pytest.mark.parametrize(
    "blocks",
    [
        TITLE_PAGE,
        ["Alex Example\nMr. Sample\n12 March 2024", "Who Needed the Ferry?"],
        ["Le bac et le pont", "présenté par Anne Roy", "anne@example.org", "Lyon, 2024"],
    ],
)
def test_title_page(blocks):
    assert_excluded(blocks, [], [], ["title-page"] * len(blocks))


def test_table_of_contents_ends_at_the_first_heading():
    blocks = ["Contents", "Introduction ........ 1", "Why a bridge? ........ 4", "Introduction"]
    assert_excluded(blocks, [], [], ["contents"] * 3 + ["headings"])


def test_opening_list_of_later_headings_is_a_table_of_contents():
    reasons = ["contents", "contents", "headings", "headings"]
    assert_excluded(["- Winter\n- Why wait?", "Winter"], ["Why wait?"], [], reasons)


def test_endnotes():
    notes = ["Notes", "1. The date is uncertain.", "2. So is the toll."]
    assert_excluded([], [], notes, ["headings", "footnotes", "footnotes"])


def test_list_markers_are_removed():
    text = "1. Wait here.\n2. Pay.\n\n(a) Board.\n\n- Go home"
    assert parse_text(text).text == "Wait here.\n\nPay.\n\nBoard.\n\nGo home"


@given(st.lists(st.tuples(st.integers(1, 5), st.sampled_from([*REFERENCE_LISTS, "quotation"]))))
def test_inserting_excluded_blocks_does_not_change_the_text(insertions):
    blocks = BODY[:6]
    for index, name in sorted(dict(insertions).items(), reverse=True):
        blocks[index:index] = REFERENCE_LISTS.get(name, [f"    {QUOTATION}"])
    assert parse_text("\n\n".join([*TITLE_PAGE, *blocks])).text.split("\n\n") == BODY[:6]
