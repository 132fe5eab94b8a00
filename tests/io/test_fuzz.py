"""Properties over generated files. `make fuzz` tries many more examples."""

import html
import re
from collections import Counter
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from stylebreak.errors import StylebreakError
from stylebreak.io.prose import INCLUDE_NAMES
from stylebreak.io.readers import parse_document
from stylebreak.segmentation.segments import split_document
from tests.io import samples

CHARACTERS = [*"aZ .!?-#*|`>1\n\r\t\f\x00\x02\x1c\x85\xa0\u2028\ufeff\u0301•“؟。😀", "\n\n", "Mr. "]
PHRASES = [
    *("References", "Contents", "Notes", "Figure 1. Boats", "Abbot, C. (1987). Tolls.", "— Ann"),
    *("A Heading", "see you", "It rained.", "He said:", "a = {b};", "“Quoted” (Abbot 3)", "12"),
    samples.BODY[0],
]
SEPARATORS = [" ", "\n", "\n\n", "\n\n    ", "\n\t", "\n- ", "\n> ", "\n---\n", "   ", "\f"]
REPLACEMENTS = [b"", b"0", b"-1", b"99999", b"<", b'"', b"/", b"\xff", b"\x00", b"{", b"}", b"\\"]
PART_BUILDERS = {
    "a.docx": samples.get_docx_parts,
    "a.odt": samples.get_odt_parts,
    "a.epub": samples.get_epub_parts,
}
TEMPLATES = {
    "a.html": [
        f"<{tag}>%s</{tag}>" for tag in "p h2 blockquote li td table pre aside del b".split()
    ],
    "a.xml": [f"<{tag}>%s</{tag}>" for tag in "p head quote note cell table l bibl del".split()],
    "a.docx": [
        samples.format_paragraph("%s"),
        samples.format_paragraph("%s", "<w:rPr><w:del/></w:rPr>"),
        f"<w:p>{samples.format_run('%s', '<w:vanish/>')}</w:p>",
        f"<w:tbl><w:tc>{samples.format_paragraph('%s')}</w:tc><w:tc/></w:tbl>",
    ],
}


@cache
def get_sample(name):
    return samples.BUILDERS[name]()


def count_letters(text):
    return Counter(filter(str.isalpha, text))


def assert_consistent(document):
    """Check that the segments are the text's paragraphs, and that every block can be located."""
    document.text.encode()
    segments = split_document(document, "paragraphs")
    assert "\n\n".join(segment.text for segment in segments) == document.text
    assert all(str(document.get_location(segment.start)) for segment in segments)
    boundaries = {0, len(document.text), *(segment.start for segment in segments)}
    for block in document.excluded:
        assert block.offset in boundaries
        assert block.reason in INCLUDE_NAMES
        assert str(block.location)


def assert_no_text_is_lost(content, name, source_text):
    document = parse_document(content, name)
    assert_consistent(document)
    reported = document.text + "".join(block.text for block in document.excluded)
    assert count_letters(reported) == count_letters(source_text)
    complete = parse_document(content, name, INCLUDE_NAMES)
    assert (count_letters(complete.text), complete.excluded) == (count_letters(source_text), [])


def assert_read_or_rejected(content, name):
    """Check that a damaged file gives a consistent document, or one line that names the file."""
    try:
        document = parse_document(content, name)
    except StylebreakError as error:
        assert re.fullmatch(rf"{name}: .+", str(error))
    else:
        assert_consistent(document)


@given(
    st.lists(st.tuples(st.sampled_from(PHRASES), st.sampled_from(SEPARATORS)), max_size=15),
    st.sampled_from(["a.txt", "a.md"]),
)
def test_no_text_is_lost_from_text_formats(pairs, name):
    text = "".join(map("".join, pairs))
    assert_no_text_is_lost(text.encode("utf-8-sig"), name, text)


@given(
    st.lists(st.tuples(st.sampled_from(PHRASES), st.integers(0, 99)), min_size=1, max_size=15),
    st.sampled_from(list(TEMPLATES)),
)
def test_no_text_is_lost_from_markup_formats(pairs, name):
    templates = TEMPLATES[name]
    body = "".join(templates[index % len(templates)] % html.escape(text) for text, index in pairs)
    content = samples.build_docx(body) if name == "a.docx" else f"<TEI>{body}</TEI>".encode()
    assert_no_text_is_lost(content, name, "".join(text for text, _ in pairs))


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.tuples(st.sampled_from(PHRASES), st.integers(7, 16)), min_size=1, max_size=6))
def test_no_text_is_lost_from_a_pdf(pairs):
    pairs = [(samples.BODY[1], 11), *((t.encode("ascii", "ignore").decode(), s) for t, s in pairs)]
    pdf = samples.PagedPdf()
    pdf.header = pdf.footer = lambda: None
    for text, size in pairs:
        pdf.add_paragraph(text, size=size)
    source_text = "A winter, second draft." + "".join(text for text, _ in pairs)
    assert_no_text_is_lost(bytes(pdf.output()), "a.pdf", source_text)


@given(st.lists(st.sampled_from(CHARACTERS)), st.sampled_from(["a.txt", "a.md", "a.html"]))
def test_unusual_characters(characters, name):
    assert_consistent(parse_document("".join(characters).encode("utf-8-sig"), name))


@given(
    st.sampled_from(list(samples.BUILDERS)),
    st.lists(
        st.tuples(st.integers(0, 10**6), st.integers(0, 12), st.sampled_from(REPLACEMENTS)),
        min_size=1,
        max_size=4,
    ),
)
def test_damaged_bytes(name, edits):
    content = get_sample(name)
    for seed, length, replacement in edits:
        offset = seed * 7919 % (len(content) + 1)
        content = content[:offset] + replacement + content[offset + length :]
    assert_read_or_rejected(content, name)


@given(
    st.sampled_from(list(PART_BUILDERS)),
    st.integers(0, 10**6),
    st.sampled_from([r' [\w:-]+="[^"]*"', r'(?<==")[^"]*', r"<[^<>]+/>", r"<([\w:]+)>.*?</\1>"]),
)
def test_xml_without_an_attribute_or_element(name, index, pattern):
    parts = PART_BUILDERS[name]()
    matches = [(part, match) for part in parts for match in re.finditer(pattern, parts[part])]
    part, match = matches[index % len(matches)]
    parts[part] = parts[part][: match.start()] + parts[part][match.end() :]
    assert_read_or_rejected(samples.build_archive(parts), name)
