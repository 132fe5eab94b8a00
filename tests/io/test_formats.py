"""What is particular to one format. PDF has its own file."""

import textwrap

import pytest

from stylebreak.io.prose import Location
from stylebreak.io.readers import parse_document, read_document
from tests.io.samples import (
    BODY,
    WORD_RELATIONSHIP,
    build_archive,
    build_docx,
    build_odt,
    format_paragraph,
    format_run,
    get_docx_parts,
    wrap_all,
)

FIRST, SECOND = BODY[:2]
HEAD, TAIL = SECOND[:25], SECOND[25:]
NOTE = "Keep this short."


def parse_blocks(content, name):
    """Return the paragraphs, and the reason and text of each excluded block."""
    document = parse_document(content.encode() if isinstance(content, str) else content, name)
    return document.text.split("\n\n"), [(x.reason, x.text) for x in document.excluded]


def format_cells(*cells):
    return f"<w:tbl><w:tr>{wrap_all('<w:tc>%s</w:tc>', cells)}</w:tr></w:tbl>"


@pytest.mark.parametrize(
    ("xml", "reason"),
    [
        (format_run(NOTE, "<w:vanish/>"), "hidden-text"),
        (format_run(NOTE, '<w:rStyle w:val="Secret"/>'), "hidden-text"),
        (f"<w:del><w:r><w:delText>{NOTE}</w:delText></w:r></w:del>", "deletions"),
        (
            f"<w:r><mc:Choice><w:txbxContent>{format_paragraph(NOTE)}</w:txbxContent></mc:Choice>"
            f"<mc:Fallback>{format_paragraph(NOTE)}</mc:Fallback></w:r>",
            "text-boxes",
        ),
    ],
)
def test_docx_aside_does_not_cut_its_paragraph(xml, reason):
    body = format_paragraph(FIRST) + format_paragraph(HEAD, tail=xml + format_run(TAIL))
    assert parse_blocks(build_docx(body), "a.docx") == ([FIRST, SECOND], [(reason, NOTE)])


@pytest.mark.parametrize(
    "body",
    [
        format_paragraph(FIRST)
        + format_paragraph(HEAD, "<w:rPr><w:del/></w:rPr>")
        + format_paragraph(TAIL),
        format_paragraph(FIRST, "<w:rPr><w:vanish/></w:rPr>")
        + format_paragraph(HEAD, tail=format_run(TAIL, '<w:vanish w:val="0"/>')),
        format_cells(format_paragraph(FIRST) + format_paragraph(SECOND)),
        format_cells(format_paragraph(FIRST), format_paragraph(SECOND)),
        format_paragraph(
            FIRST, tail=f"<w:r><w:br/><w:br/></w:r><w:ins>{format_run(SECOND)}</w:ins>"
        ),
    ],
    ids=["deleted mark", "not hidden", "one cell", "two columns", "line breaks"],
)
def test_docx_paragraphs(body):
    assert parse_blocks(build_docx(body), "a.docx") == ([FIRST, SECOND], [])


def test_docx_table_of_sentences_is_layout():
    sentences = [f"{paragraph.partition(' until')[0]}." for paragraph in BODY[:3]]
    body = format_cells(*map(format_paragraph, sentences))
    assert parse_blocks(build_docx(body), "a.docx") == (sentences, [])


def test_strict_docx():
    parts = get_docx_parts(
        "".join(map(format_paragraph, BODY[:2])) + format_paragraph(NOTE, '<w:ind w:start="36pt"/>')
    )
    replacements = {
        WORD_RELATIONSHIP: "http://purl.oclc.org/ooxml/officeDocument/relationships",
        "<w:document>": '<w:document xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main" '
        'w:conformance="strict">',
    }
    for old, new in replacements.items():
        parts = {name: xml.replace(old, new) for name, xml in parts.items()}
    assert parse_blocks(build_archive(parts), "a.docx") == (BODY[:2], [("quotations", NOTE)])


def test_rtf_from_textedit():
    rtf = "{\\rtf1\\ansi It\\'92s late,\\uc0\\u8232 so go.\\\nGood night.}"
    assert parse_blocks(rtf, "a.rtf") == (["It’s late, so go.", "Good night."], [])


def test_markdown_inline_footnote():
    text = f"{FIRST}^[{NOTE}]\n\n{SECOND}"
    assert parse_blocks(text, "a.md") == ([FIRST, SECOND], [("footnotes", NOTE)])


def test_docx_direct_formatting_marks_headings_and_quotations():
    body = (
        format_paragraph("", tail=format_run("Why wait?", "<w:b/>"))
        + "".join(map(format_paragraph, BODY[:2]))
        + format_paragraph(NOTE, '<w:ind w:left="720"/>')
        + format_paragraph(BODY[2], '<w:ind w:left="720" w:hanging="720"/>')
    )
    expected = BODY[:3], [("headings", "Why wait?"), ("quotations", NOTE)]
    assert parse_blocks(build_docx(body), "a.docx") == expected


def test_odt_comments_hidden_text_and_spaces():
    comment = f"<office:annotation><dc:creator>Al</dc:creator><text:p>{NOTE}</text:p>"
    body = (
        f'<text:p>One.<text:s text:c="2"/>Two{comment}</office:annotation> more'
        '<text:span text:style-name="T1">Secret.</text:span>.</text:p>'
    )
    expected = ["One.  Two more."], [("comments", NOTE), ("hidden-text", "Secret.")]
    assert parse_blocks(build_odt(body), "a.odt") == expected


def test_rtf_code_pages_hidden_text_and_pictures():
    rtf = (
        r"{\rtf1\ansi\ansicpg1251 \'cc\'ee\'f1\'f2 \u8212? {\v Secret.}a \{bridge\}"
        rf"{{\pict {'0f' * 100}}}.\par {{\header Draft\par}}The end.}}"
    )
    expected = [("hidden-text", "Secret."), ("page-headers", "Draft")]
    assert parse_blocks(rtf, "a.rtf") == (["Мост — a {bridge}.", "The end."], expected)


def test_html_classes_and_unclosed_tags():
    css = "p.q { margin: 0 2em } .h { display: none } @media print { .a { display: none } }"
    html = (
        f"<style>{css}</style><p class=a>{FIRST}<p class=q>{NOTE}"
        f"<p>{HEAD}<span class=h>Secret.</span>{TAIL}</html><p>Fish &amp; chips."
    )
    expected = [("quotations", NOTE), ("hidden-text", "Secret.")]
    assert parse_blocks(html, "a.html") == ([FIRST, SECOND, "Fish & chips."], expected)


def test_tei_keeps_the_original_reading_and_inline_quotes():
    tei = (
        '<!DOCTYPE TEI SYSTEM "missing.dtd"><TEI><teiHeader><title>Ferry</title></teiHeader><text>'
        "<p>He <choice><sic>sed</sic> <corr>said</corr></choice> <quote>no</quote> at the "
        'caf&eacute; by the har\n<lb break="no"/>bour.</p></text></TEI>'
    )
    expected = [("front-matter", "Ferry"), ("comments", "said")]
    assert parse_blocks(tei, "a.xml") == (["He sed no at the café by the harbour."], expected)


def test_latex_characters_comments_and_formulas():
    latex = "The ``caf\\'e'' costs 5\\%---or\n% check\n\\mine{more} if \\[ a=b \\] holds."
    expected = [("comments", "check"), ("formulas", "\\[ a=b \\]")]
    assert parse_blocks(latex, "a.tex") == (["The “café” costs 5%—or more if holds."], expected)


def test_latex_includes_only_files_below_its_directory(tmp_path):
    (directory := tmp_path / "thesis").mkdir()
    (tmp_path / "outside.tex").write_text("Private text.")
    (directory / "link.tex").symlink_to(tmp_path / "outside.tex")
    (directory / "chapter.tex").write_text(f"\n{SECOND}")
    names = ["chapter", "../outside", "link", str(tmp_path / "outside")]
    (directory / "main.tex").write_text(FIRST + wrap_all("\n\n\\input{%s}", names))
    document = read_document(directory / "main.tex")
    assert document.text == f"{FIRST}\n\n{SECOND}"
    assert document.get_location(len(document.text) - 1) == Location(line=2, file="chapter.tex")
    assert [block.reason for block in document.excluded] == ["external-files"] * 3


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
class TestTextAndMarkdown:
    @pytest.mark.parametrize(
        "header",
        [
            "\n---\ntitle: Ice.\n---",
            '+++\ntitle = """\nIce, at last.\n"""\n+++',
            '{\n"title": "Ice."\n}',
            "% Ice\n% Alex Example\n",
            "Title: Ice\nSummary: It was cold.\n",
        ],
    )
    def test_front_matter(self, name, header):
        expected = [FIRST], [("front-matter", " ".join(header.split()))]
        assert parse_blocks(f"{header}\n{FIRST}", name) == expected

    def test_paragraph_above_a_rule_is_prose(self, name):
        paragraphs, _ = parse_blocks(f"{FIRST}\n---\n\n{NOTE}\n---\n\n{SECOND}", name)
        assert paragraphs == [FIRST, NOTE, SECOND]

    def test_a_sentence_on_each_line(self, name):
        groups = [BODY[start : start + 3] for start in range(0, 12, 3)]
        paragraphs, _ = parse_blocks("\n\n".join(map("\n".join, groups)), name)
        assert paragraphs == list(map(" ".join, groups))

    def test_wrapped_chinese_has_no_spaces(self, name):
        paragraphs = ["我们在码头等了很久，船一直没有来。", "后来下雨了，大家只好沿着河岸走回家。"]
        text = "\n\n".join(textwrap.fill(paragraph, 7) for paragraph in paragraphs)
        assert parse_blocks(text, name) == (paragraphs, [])

    def test_wrapped_chinese_has_no_space_between_digits_or_punctuation(self, name):
        lines = ["我们一直等到了19", "31年，船才来…", "…可是大家都走了。"]
        assert parse_blocks("\n".join(lines) + "\n\n" + "后来下雨了。" * 3, name)[0][0] == "".join(
            lines
        )

    def test_deeply_nested_list(self, name):
        items = [f"This is level {level} of the list." for level in range(30)]
        text = "\n".join(f"{'  ' * level}- {item}" for level, item in enumerate(items))
        assert parse_blocks(text, name) == (items, [])


def test_markdown_html_block_and_indented_paragraph_are_prose():
    text = f"<div>{FIRST}</div>\n\n\t{SECOND}\n\n```\nWait.\n```\n\n![A boat.](boat.png)"
    assert parse_blocks(text, "a.md") == (
        [FIRST, SECOND],
        [("code", "Wait."), ("captions", "A boat.")],
    )


def test_text_pages_lose_their_headers():
    lines = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in BODY[:3]).split("\n")
    starts = range(0, len(lines), 6)
    pages = [
        ["Winter, a draft.", "", *lines[start : start + 6], "", str(start)] for start in starts
    ]
    paragraphs, excluded = parse_blocks("\f".join(map("\n".join, pages)), "a.txt")
    assert paragraphs == BODY[:3]
    assert [reason for reason, _ in excluded] == ["page-headers"] * 2 * len(pages)


def test_text_line_numbers():
    lines = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in BODY[:2]).split("\n")
    text = "\n".join(f"{number:3} {line}" for number, line in enumerate(lines, 1))
    assert parse_blocks(text, "a.txt") == (BODY[:2], [("line-numbers", "1 2 3 4 5 6 7 8 9")])


def test_html_past_the_line_counter_is_located_by_heading():
    html = "<h1>Ice</h1>" + "\n" * 70_000 + f"<p>{FIRST}</p>"
    assert parse_document(html.encode(), "a.html").get_location(0) == Location(
        heading="Ice", paragraph=1
    )


def test_body_line_that_recurs_on_distant_pages_is_no_header():
    pages = BODY[:4] * 4
    assert parse_blocks("\n\n\f".join(pages), "a.txt") == (pages, [])
