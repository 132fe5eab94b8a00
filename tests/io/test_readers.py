"""What all formats share: the running text, locations, `include`, errors and limits."""

import io
import zlib

import pytest
from fpdf import FPDF

from stylebreak.errors import StylebreakError
from stylebreak.io.prose import Heading, Location
from stylebreak.io.readers import parse_document, parse_text
from stylebreak.io.text import decode, read_stream
from tests.io import samples
from tests.io.samples import BODY, BUILDERS, FOOTNOTE, HEADING, QUOTATION, REFERENCE

EXPECTED_TEXT = "\n\n".join(BODY)
OLE_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
as_word = samples.build_docx  # imported by tests/test_docs.py


@pytest.mark.parametrize("name", BUILDERS)
def test_every_format_gives_the_same_text_and_exclusions(name):
    document = parse_document(BUILDERS[name](), name)
    assert document.text == EXPECTED_TEXT
    assert document.headings == [Heading(HEADING, 0)]
    excluded = {block.reason: (block.text, block.offset) for block in document.excluded}
    assert excluded["quotations"] == (QUOTATION, EXPECTED_TEXT.index(BODY[1]))
    assert excluded["references"] == (REFERENCE, len(EXPECTED_TEXT))
    assert all(cell in excluded["tables"][0] for cell in samples.CELLS)
    if name not in ("a.txt", "a.pdf"):
        assert excluded["footnotes"][0] == FOOTNOTE


@pytest.mark.parametrize(
    ("name", "build_content"),
    [
        ("a.txt", lambda: samples.build_text(width=1000, separator="\n")),
        ("a.TXT", lambda: samples.build_text().decode().replace("\n", "\r\n").encode("utf-16")),
        ("a.md", lambda: samples.build_markdown().replace(b" ", "\xa0".encode())),
        ("a.txt", lambda: b"\x1b[32m%s\x1b[0m" % samples.build_text()),
        ("a.md", lambda: "\n".join(BODY).encode()),
        ("a.pdf", lambda: samples.build_pdf(spacing=0, align="L")),
        ("a.doc", samples.build_rtf),
        *(("-", BUILDERS[f"a.{x}"]) for x in "txt docx odt rtf html epub xml pdf".split()),
    ],
)
def test_layout_encoding_and_name_do_not_change_the_text(name, build_content):
    assert parse_document(build_content(), name).text == EXPECTED_TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding):
    text = "She said “it’s fine” – and left the café.\nThat was all we heard from her that year."
    assert decode(text.encode(encoding), "file") == text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.txt", "line 11"),
        ("a.md", "line 13"),
        ("a.html", "line 5"),
        ("a.tex", "line 7"),
        ("a.xml", "line 4"),
        ("a.pdf", "page 1"),
        *((f"a.{x}", f"“{HEADING}”, paragraph 3") for x in ("docx", "odt", "rtf", "epub")),
    ],
)
def test_location_of_the_second_paragraph(name, expected):
    document = parse_document(BUILDERS[name](), name)
    assert str(document.get_location(document.text.index(BODY[1]))) == expected


def test_location_follows_the_lines_of_a_wrapped_paragraph():
    document = parse_text("* * *\n\nThe first line wraps\nhere. A second sentence ends\nlater.")
    assert document.excluded[0].location == Location(line=1)
    lines = [document.get_location(document.text.index(x)).line for x in ("The", "A s", "later")]
    assert lines == [3, 4, 5]


def test_include_restores_blocks_in_order():
    document = parse_document(samples.build_docx(), "a.docx", ["references", "quotations"])
    assert document.text.split("\n\n") == [BODY[0], QUOTATION, *BODY[1:], REFERENCE]
    assert [block.reason for block in document.excluded] == ["headings", "footnotes", "tables"]


def test_unknown_include_name_is_rejected():
    with pytest.raises(StylebreakError, match=r"include must be among references.*not 'quotes'"):
        parse_text("Text.", include=["quotes"])


def build_blank_pdf(page_count=1):
    pdf = FPDF()
    for _ in range(page_count):
        pdf.add_page()
    return bytes(pdf.output())


def build_pdf_with_stream(instructions):
    stream = b"9 0 obj<</Filter/FlateDecode>>stream\n%s\nendstream\n" % zlib.compress(instructions)
    return build_blank_pdf().replace(b"\nxref", b"\n" + stream + b"xref", 1)


def build_encrypted_epub():
    encryption = '<encryption><CipherReference URI="book/a.xhtml"/></encryption>'
    return samples.build_archive(samples.get_epub_parts() | {"META-INF/encryption.xml": encryption})


@pytest.mark.parametrize(
    ("name", "build_content", "cause"),
    [
        ("a.pdf", build_blank_pdf, "scan; run OCR"),
        ("a.pdf", lambda: samples.build_pdf(password="secret"), "encrypted"),
        ("a.pdf", lambda: b"plain words", "not a PDF"),
        ("a.doc", lambda: OLE_FILE, r"legacy Word file; save it as \.docx"),
        ("a.docx", lambda: OLE_FILE, "encrypted"),
        ("a.docx", lambda: samples.build_docx()[:600], "damaged"),
        ("a.docx", lambda: samples.build_docx("<w:p>"), "damaged XML"),
        ("a.epub", build_encrypted_epub, "DRM"),
        ("a.rtf", lambda: b"plain words", "not an RTF file"),
        ("a.xml", lambda: b"<svg/>", "<svg>; only TEI"),
        ("a.xml", lambda: b'<!DOCTYPE TEI [<!ENTITY a "b">]><TEI>&a;</TEI>', "entity 'a'"),
        ("a.tex", lambda: b"One.\n\\begin{quote}Two.\\end{verse}", "invalid LaTeX at line 2"),
        ("a.txt", lambda: b"a\n" * 1_000_001, "1,000,000 lines"),
        ("a.md", lambda: b"a\n\n" * 200_002, "200,000 paragraphs"),
        ("a.md", lambda: b">" * 200 + b" word", "100 levels of nesting"),
        ("a.html", lambda: b"<div>" * 300 + b"word", "250 levels of nesting"),
        ("a.tex", lambda: b"{" * 5000, "nested too deeply"),
        ("a.rtf", lambda: b"{\\rtf1 " + b"\\par " * 200_001 + b"}", "200,000 paragraphs"),
        ("a.docx", lambda: samples.build_docx("<w:p/>" * 4_000_001), "4,000,000 tags"),
        ("a.pdf", lambda: build_blank_pdf(5001), "5,000 pages"),
        ("a.pdf", lambda: build_pdf_with_stream(b" " * 20_000_001), "bytes of drawing data"),
        ("a.pdf", lambda: build_pdf_with_stream(b"BT (a) Tj ET " * 400_000), "bytes of text data"),
    ],
)
def test_error_names_the_file_and_the_cause(name, build_content, cause):
    with pytest.raises(StylebreakError, match=f"^{name}: .*{cause}"):
        parse_document(build_content(), name)


def test_stream_is_limited_to_max_bytes():
    assert len(read_stream(io.BytesIO(bytes(10**6)), "pipe", 10**6)) == 10**6
    with pytest.raises(StylebreakError, match="pipe: larger than the limit of 1 MB"):
        read_stream(io.BytesIO(bytes(10**6 + 1)), "pipe", 10**6)
