"""PDF: PDFium gives the lines and their positions, from which the blocks are reconstructed."""

import pypdfium2
import pypdfium2.raw as pdfium

from stylebreak.config.limits import MAX_CHARACTERS, MAX_LINES, MAX_PAGES, require_at_most
from stylebreak.io.blocks import Block
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.pdf.layout import classify_lines
from stylebreak.io.readers.pdf.lines import Line, extract_lines
from stylebreak.io.readers.pdf.paragraphs import join_lines
from stylebreak.io.readers.pdf.streams import require_small_streams

_SAMPLE_STRIDE = 64


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a PDF, in the order of its text layer."""
    try:
        with pypdfium2.PdfDocument(source.content) as document:
            require_at_most(len(document), MAX_PAGES, "pages")
            require_small_streams(source.content)
            # Reading up to a limit takes a minute, so a sample estimates the totals first.
            _read_pages(document, _SAMPLE_STRIDE)
            pages = _read_pages(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise FormatError("encrypted; save a copy with no password") from error
        raise FormatError("damaged, or not a PDF") from error
    classify_lines(pages)
    text_page_count = sum(any(line.kind != "page-headers" for line in page) for page in pages)
    if not text_page_count or 2 * text_page_count < len(pages):
        raise FormatError("most pages hold no text, as in a scan; run OCR on it first")
    return join_lines(pages)


def _read_pages(document: pypdfium2.PdfDocument, stride: int = 1) -> list[list[Line]]:
    """Return the lines of one page in every `stride`. Each counts `stride` times for the limits."""
    pages = []
    line_count = character_count = 0
    note = f" (estimated from one page in {stride})" if stride > 1 else ""
    for index in range(stride // 2, len(document), stride):
        page = document[index]
        pages.append(extract_lines(page, index + 1))
        page.close()
        line_count += stride * len(pages[-1])
        require_at_most(line_count, MAX_LINES, f"lines{note}")
        character_count += stride * sum(len(line.text) for line in pages[-1])
        require_at_most(character_count, MAX_CHARACTERS, f"characters{note}")
    return pages
