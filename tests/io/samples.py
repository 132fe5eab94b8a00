"""One document in every format, and builders for files with other content."""

import io
import textwrap
import zipfile

from fpdf import FPDF

BODY = [
    f"The {noun} was late again, and we waited for it on the pier (in the rain, of course) until "
    f"somebody said that it was time to go home, and all of us agreed that the {noun} could wait "
    "for us instead; it had been that sort of week, and nobody wanted to argue about it."
    for noun in "ferry tide pilot mail doctor coal bus inspector piano vicar tug bride".split()
]
HEADING = "A Winter on the Island"
QUOTATION = (
    "Whoever has stood upon a cold slipway will need no argument to persuade him that a bridge is "
    "among the chief blessings of civil society."
)
FOOTNOTE = "The harbour accounts give another date."
REFERENCE = "Abbot, C. D. (1987). Estuary crossings. Northbridge Press."
CELLS = ["Boat", "Due", "Came", "Morning ferry", "nine", "noon"]
ROWS = [CELLS[:3], CELLS[3:]]
WORD_RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
WORD_STYLES = (
    '<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="Zitat"><w:name w:val="Quote"/></w:style>'
    '<w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="Zitat"/></w:style>'
    '<w:style w:type="character" w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    "</w:styles>"
)


def wrap_all(template, texts):
    return "".join(template % text for text in texts)


def format_table(table_template, row_template, cell_template):
    return table_template % wrap_all(row_template, (wrap_all(cell_template, row) for row in ROWS))


def build_archive(parts):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def format_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def format_paragraph(text, properties="", tail=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{format_run(text)}{tail}</w:p>"


def get_docx_parts(body=None):
    if body is None:
        body = (
            format_paragraph(HEADING, '<w:pStyle w:val="berschrift1"/>')
            + format_paragraph(BODY[0], tail='<w:r><w:footnoteReference w:id="2"/></w:r>')
            + format_paragraph(QUOTATION, '<w:pStyle w:val="Mine"/>')
            + format_paragraph(BODY[1])
            + format_table(
                "<w:tbl>%s</w:tbl>", "<w:tr>%s</w:tr>", f"<w:tc>{format_paragraph('%s')}</w:tc>"
            )
            + "".join(map(format_paragraph, [*BODY[2:], REFERENCE]))
        )
    link = f'<Relationship Type="{WORD_RELATIONSHIP}/%s" Target="%s"/>'
    links = [("styles", "styles.xml"), ("footnotes", "footnotes.xml"), ("header", "missing.xml")]
    footnote = f'<w:footnote w:id="2">{format_paragraph(FOOTNOTE)}</w:footnote>'
    return {
        "_rels/.rels": f"<R>{link % ('officeDocument', '/word/document.xml')}</R>",
        "word/_rels/document.xml.rels": f"<R>{wrap_all(link, links)}</R>",
        "word/document.xml": f"<w:document><w:body>{body}</w:body></w:document>",
        "word/styles.xml": WORD_STYLES,
        "word/footnotes.xml": f"<w:footnotes>{footnote}</w:footnotes>",
    }


def build_docx(body=None):
    return build_archive(get_docx_parts(body))


def get_odt_parts(body=None):
    if body is None:
        note = f"<text:note-citation>1</text:note-citation><text:p>{FOOTNOTE}</text:p>"
        cell = "<table:table-cell><text:p>%s</text:p></table:table-cell>"
        body = (
            f"<text:h>{HEADING}</text:h><text:p>{BODY[0]}<text:note>{note}</text:note></text:p>"
            f'<text:p text:style-name="P1">{QUOTATION}</text:p><text:p>{BODY[1]}</text:p>'
            + format_table("<table:table>%s</table:table>", "<table:row>%s</table:row>", cell)
            + wrap_all("<text:p>%s</text:p>", [*BODY[2:], REFERENCE])
        )
    styles = (
        '<style:style style:name="Quotations" style:family="paragraph"/>'
        '<style:style style:name="P1" style:parent-style-name="Quotations"/>'
        '<style:style style:name="T1"><style:text-properties text:display="none"/></style:style>'
    )
    return {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f"<office:doc>{styles}<office:body>{body}</office:body></office:doc>",
    }


def build_odt(body=None):
    return build_archive(get_odt_parts(body))


def build_html():
    table = format_table("<table>%s</table>", "<tr>%s</tr>", "<td>%s</td>")
    paragraphs = wrap_all("<p>%s</p>\n", [*map(textwrap.fill, BODY[2:]), REFERENCE])
    return (
        f"<html><head><script>var a = 1;</script></head><body><h1>{HEADING}</h1>\n"
        f'<p>{BODY[0]}<a role="doc-noteref">1</a></p>\n'
        f'<aside role="doc-footnote"><p>{FOOTNOTE}</p></aside>\n'
        f"<blockquote><p>{QUOTATION}</p></blockquote>\n<p>{BODY[1]}</p>\n{table}\n{paragraphs}"
        "</body></html>"
    ).encode()


def get_epub_parts():
    items = wrap_all('<item id="%s" href="%s"/>', [("b", "b%201.xhtml"), ("a", "a.xhtml")])
    spine = wrap_all('<itemref idref="%s"/>', "ab")
    start, end = build_html().decode().split("<blockquote>")
    return {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="book/p.opf"/></container>',
        "book/p.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "book/b 1.xhtml": f"<html><body><blockquote>{end}",
        "book/a.xhtml": f"{start}</body></html>",
    }


def build_epub():
    return build_archive(get_epub_parts())


def build_tei():
    table = format_table("<table>%s</table>", "<row>%s</row>", "<cell>%s</cell>")
    return (
        f"<TEI><text><body><head>{HEADING}</head>\n<p>{BODY[0]}<note>{FOOTNOTE}</note></p>\n"
        f"<quote>{QUOTATION}</quote>\n<p>{BODY[1]}</p>\n{table}\n"
        + wrap_all("<p>%s</p>\n", BODY[2:])
        + f"<listBibl><bibl>{REFERENCE}</bibl></listBibl></body></text></TEI>"
    ).encode()


def build_rtf():
    return (
        r"{\rtf1\ansi{\fonttbl{\f0 Times;}}{\stylesheet{\s1\b heading 1;}{\s2\li720 Quote;}}"
        rf"\pard\s1 {HEADING}\par\pard {BODY[0]}{{\super\chftn{{\*\footnote\pard {FOOTNOTE}}}}}\par"
        rf"\pard\s2 {QUOTATION}\par\pard {BODY[1]}\par"
        + format_table("%s", r"\trowd %s\row", r"\pard\intbl %s\cell")
        + wrap_all(r"\pard %s\par", [*BODY[2:], REFERENCE])
        + "}"
    ).encode()


def build_latex():
    rows = r" \\ ".join(map(" & ".join, ROWS))
    blocks = [
        rf"\begin{{document}}\section{{{HEADING}}}\label{{winter}}",
        rf"{BODY[0][:-1]}~\cite{{abbot}}.\footnote{{{FOOTNOTE}}}",
        rf"\begin{{quote}}{QUOTATION}\end{{quote}}",
        BODY[1].replace("late", r"\emph{late}"),
        rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}",
        *map(textwrap.fill, BODY[2:]),
        rf"\begin{{thebibliography}}{{9}}\bibitem{{abbot}} {REFERENCE}\end{{thebibliography}}",
        r"\end{document}",
    ]
    return "\n\n".join(blocks).encode()


def build_markdown():
    table = "\n".join(f"| {' | '.join(row)} |" for row in [ROWS[0], ["---"] * 3, ROWS[1]])
    marked = BODY[0].replace("late", "**late**").replace("pier", "[pier](pier.html)")
    blocks = [f"# {HEADING}", f"{textwrap.fill(marked)}[^a]", f"[^a]: {FOOTNOTE}", f"> {QUOTATION}"]
    return "\n\n".join([*blocks, BODY[1], table, *BODY[2:], REFERENCE]).encode()


def build_text(width=72, separator="\n\n"):
    table = "\n".join("".join(cell.ljust(22) for cell in row) for row in ROWS)
    body = [textwrap.fill(paragraph, width) for paragraph in BODY]
    quotation = textwrap.indent(textwrap.fill(QUOTATION, width), "    ")
    blocks = [HEADING, body[0], quotation, body[1], table, *body[2:], REFERENCE]
    return separator.join(blocks).encode()


class PagedPdf(FPDF):
    """Small pages with a running header and page numbers."""

    def __init__(self, spacing=4, align="J"):
        super().__init__(format=(130, 140))
        self.paragraph_spacing, self.paragraph_align = spacing, align
        self.add_page()

    def header(self):
        with self.local_context(font_family="Times", font_size=11):
            self.cell(text="A winter, second draft.", new_x="LMARGIN", new_y="NEXT", h=12)

    def footer(self):
        self.set_y(-15)
        self.set_font("Times", size=11)
        self.cell(text=f"Page {self.page_no()}")

    def add_paragraph(self, text, family="Times", size=11, indent=0):
        self.set_font(family, size=size)
        self.set_x(self.l_margin + indent)
        width = self.epw - 2 * indent
        self.multi_cell(width, 5, text, align=self.paragraph_align, new_x="LMARGIN", new_y="NEXT")
        self.ln(self.paragraph_spacing)


def build_pdf(spacing=4, align="J", password=None):
    pdf = PagedPdf(spacing, align)
    if password:
        pdf.set_encryption("owner", password)
    pdf.add_paragraph(HEADING, size=18)
    pdf.add_paragraph(BODY[0])
    pdf.add_paragraph(QUOTATION, indent=10)
    pdf.add_paragraph(BODY[1])
    with pdf.table(ROWS):
        pass
    for paragraph in [*BODY[2:], REFERENCE]:
        pdf.add_paragraph(paragraph)
    return bytes(pdf.output())


BUILDERS = {
    "a.txt": build_text,
    "a.md": build_markdown,
    "a.docx": build_docx,
    "a.odt": build_odt,
    "a.rtf": build_rtf,
    "a.html": build_html,
    "a.epub": build_epub,
    "a.tex": build_latex,
    "a.xml": build_tei,
    "a.pdf": build_pdf,
}
