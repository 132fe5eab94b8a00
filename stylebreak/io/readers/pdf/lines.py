"""The lines of a PDF page. PDFium calls are slow, so a line is measured at few characters."""

import ctypes
import math
import re
from dataclasses import dataclass, field, replace
from itertools import pairwise, permutations
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from stylebreak.config.limits import MAX_PAGE_CHARACTERS, require_at_most
from stylebreak.io.blocks import Kind
from stylebreak.io.punctuation import LIST_MARKER
from stylebreak.io.readers.pdf.bidi import restore_logical_order

LINE_END_HYPHEN = "\x02"
"""PDFium's replacement for a hyphen at the end of a line."""

_LINE = re.compile(rf"[^\s{LINE_END_HYPHEN}][^\r\n{LINE_END_HYPHEN}]*{LINE_END_HYPHEN}?")
_FINAL_HYPHEN = re.compile(r"(?<=[^\W\d])-$")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NOTE_MARKER = re.compile(r"(?<!\d)\d{1,3}(?!\d)|[*†‡]")
_LEADING_NUMBER = re.compile(r"(\d{1,5}) +(?=\S)")
_TRAILING_NUMBER = re.compile(r"(?<=\D)(\d{1,5})$")
_MONOSPACED_FONT = re.compile(rb"mono(?!type)|courier|consol|menlo|cmtt|sftt", re.I)
_BOLD_FONT = re.compile(rb"bold|black|-medi\b|cmbx|sfbx", re.I)
_MAX_SIZE_DROPS = 50
_MAX_PAGE_OBJECTS = 5000
"""A page with more of either is a figure, and is not searched for a footnote rule."""


class Box(NamedTuple):
    """A horizontal extent, in points."""

    left: float
    right: float


class _Font(NamedTuple):
    size: float
    baseline: float
    is_rotated: bool


class EdgeNumber(NamedTuple):
    """A number at one end of a line, and the line without it: possibly a line number."""

    value: int
    box: Box
    remaining_text: str
    remaining_left: float
    remaining_right: float


@dataclass(slots=True)
class Line:
    """A line of text.

    Attributes:
        size: The font size, in points.
        superscripts: The raised note markers in `text`, with their offsets from its end.
        first_word_width: Measured if the line starts with a capital letter.
        has_columns: Whether there are gaps as wide as those between table cells.
        has_trailing_space: Whether the file draws a space after `text`.
        is_below_rule: Whether a short horizontal rule is directly above, as above footnotes.
    """

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    kind: Kind = "prose"
    is_bold: bool = False
    is_monospaced: bool = False
    is_right_to_left: bool = False
    has_columns: bool = False
    has_trailing_space: bool = False
    is_below_rule: bool = False
    first_word_width: float | None = None
    edge_number: EdgeNumber | None = None
    superscripts: list[tuple[str, int]] = field(default_factory=list)


def extract_lines(page: pypdfium2.PdfPage, page_number: int) -> list[Line]:
    """Return the lines of `page`, in the order of its text layer."""
    text_page = page.get_textpage()
    reader = _PageReader(text_page)
    spans = [(m.start(), m.start() + len(m[0].rstrip())) for m in _LINE.finditer(reader.text)]
    lines = [reader.read_line(start, end, page_number) for start, end in spans]
    # Gaps widen a line, so only lines that are wide for their length are measured word by word.
    advances = [(line.right - line.left) / len(line.text) / line.size for line in lines]
    max_advance = min(1.12 * sorted(advances)[len(lines) // 4], 0.56) if lines else 0
    for line, span, advance in zip(lines, spans, advances, strict=True):
        if advance > max_advance:
            line.has_columns = reader.has_columns(*span, line.size)
    if 2 * sum(line.kind != "prose" for line in lines) > len(lines):
        for line in lines:  # an OCR layer, white text on a dark page, or a rotated page
            line.kind = "prose"
    text_page.close()
    lines = _merge_fragments(lines)
    _mark_lines_below_rules(page, lines)
    return lines


def _mark_lines_below_rules(page: pypdfium2.PdfPage, lines: list[Line]) -> None:
    """Set `is_below_rule` where the font size drops below a short rule that is no underline."""
    pairs = [pair for pair in pairwise(lines) if pair[1].size < 0.97 * pair[0].size]
    if not pairs or len(pairs) > _MAX_SIZE_DROPS:
        return
    if pdfium.FPDFPage_CountObjects(page) > _MAX_PAGE_OBJECTS:
        return
    max_width = 0.6 * max(line.right - line.left for line in lines)
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < 3 and 30 < right - left < max_width:
            for previous, line in pairs:
                is_aligned = min(abs(line.left - left), abs(line.right - right)) < 40
                is_near = 0.5 * line.size < bottom - line.baseline < 3 * line.size
                is_clear = previous.baseline - top > 0.3 * previous.size
                line.is_below_rule |= is_aligned and is_near and is_clear


def _merge_fragments(fragments: list[Line]) -> list[Line]:
    """Rejoin the lines that PDFium splits at a superscript or a subscript."""
    lines = fragments[:1]
    for fragment in fragments[1:]:
        line = lines[-1]
        size = max(line.size, fragment.size)
        gap = fragment.left - line.right
        is_adjacent = abs(line.baseline - fragment.baseline) < 0.6 * size and -size < gap < size
        is_shifted = abs(line.baseline - fragment.baseline) > 0.1 * size
        if not (is_adjacent and is_shifted) or line.kind != fragment.kind or len(line.text) > 500:
            lines.append(fragment)
            continue
        for first, second in permutations((line, fragment)):
            is_raised = first.size < 0.85 * size and first.baseline > second.baseline
            if is_raised and _NOTE_MARKER.fullmatch(first.text):
                first.superscripts = [(first.text, len(first.text))]
        tail = " " * (gap > 0.15 * size) + fragment.text
        superscripts = [(marker, offset + len(tail)) for marker, offset in line.superscripts]
        lines[-1] = replace(
            fragment if fragment.size > line.size else line,
            text=line.text + tail,
            left=line.left,
            right=max(line.right, fragment.right),
            edge_number=None,
            has_trailing_space=fragment.has_trailing_space,
            superscripts=superscripts + fragment.superscripts,
        )
    return lines


def _join_surrogates(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _PageReader:
    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._handle = text_page.raw
        self._rectangle = pdfium.FS_RECTF()
        self._matrix = pdfium.FS_MATRIX()
        self._origin = ctypes.c_double(), ctypes.c_double()
        self._font_name = (ctypes.c_char * 128)()
        self._color = [ctypes.c_uint() for _ in "rgba"]
        count = text_page.count_chars()
        require_at_most(count, MAX_PAGE_CHARACTERS, "characters on a page")
        text = text_page.get_text_range() if count > 0 else ""
        if len(text) != count:  # string offsets must equal PDFium's character indices
            codes = (pdfium.FPDFText_GetUnicode(self._handle, index) for index in range(count))
            text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
        self.text = text.replace("\ufffe", LINE_END_HYPHEN)

    def read_line(self, start: int, end: int, page_number: int) -> Line:
        """Measure the line at `text[start:end]`."""
        text = self.text[start:end]
        middle = start + len(text[: len(text) // 2].rstrip()) - 1 if len(text) > 1 else start
        is_right_to_left = not text.isascii() and bool(_RIGHT_TO_LEFT.search(text))
        if is_right_to_left:
            boxes = self._get_word_boxes(start, end)
            text = restore_logical_order(text, lambda index: self._get_box(start + index).left)
        else:
            boxes = [self._get_box(index) for index in (start, middle, end - 1)]
        # The middle character may be a subscript, or the last a note marker, but rarely both.
        size, baseline, is_rotated = max(self._get_font(middle), self._get_font(end - 1))
        kind: Kind = "page-headers" if is_rotated else "prose"  # a watermark or a stamp
        line = Line(
            text if text.isascii() else _join_surrogates(text),
            page_number,
            min(box.left for box in boxes),
            max(box.right for box in boxes),
            baseline,
            size,
            "hidden-text" if self._is_hidden(middle) and self._is_hidden(start) else kind,
            is_right_to_left=is_right_to_left,
        )
        font_name = self._get_font_name(middle)
        line.is_bold, line.is_monospaced = (
            bool(pattern.search(font_name))
            and all(pattern.search(self._get_font_name(index)) for index in (start, end - 1))
            for pattern in (_BOLD_FONT, _MONOSPACED_FONT)
        )
        for match in _NOTE_MARKER.finditer(text):
            font = self._get_font(start + match.start())
            if font.size < 0.85 * size and font.baseline > baseline + 0.15 * size:
                line.superscripts.append((match[0], len(text) - match.start()))
        if text[0].isupper() and not is_right_to_left:
            word_end = start + len(re.split(r"(?<=[-–—/])|\s", text, maxsplit=1)[0])
            line.first_word_width = self._get_box(word_end - 1).right - line.left
        line.edge_number = self._find_edge_number(line, start, end)
        if text.endswith(LINE_END_HYPHEN):
            line.has_trailing_space = self._is_followed_by_space(end - 1)
        else:
            line.has_trailing_space = self.text[end : end + 1] == " "
            if text.endswith("-") and not line.has_trailing_space:  # as on a page's last line
                line.text = _FINAL_HYPHEN.sub(LINE_END_HYPHEN, line.text)
        return line

    def has_columns(self, start: int, end: int, size: float) -> bool:
        """Whether `text[start:end]` has a wide gap, other than that after a list marker."""
        marker = LIST_MARKER.match(self.text, start, end - 1)
        boxes = self._get_word_boxes(marker.end() if marker else start, end)
        gaps = [second.left - first.right for first, second in pairwise(boxes)]
        is_justified = len(gaps) > 2 and max(gaps) < 1.2 * min(gaps)
        return max(gaps, default=0) > 1.7 * size and not is_justified

    def _find_edge_number(self, line: Line, start: int, end: int) -> EdgeNumber | None:
        text = self.text[start:end]
        candidates = []
        if text[0].isdecimal() and (match := _LEADING_NUMBER.match(text)):
            candidates.append((match, start + match.end(), end))
        if text[-1].isdecimal() and (match := _TRAILING_NUMBER.search(text)):
            candidates.append((match, start, start + len(text[: match.start()].rstrip())))
        for match, rest_start, rest_end in candidates:
            number_box = self._get_word_box(start + match.start(1), start + match.end(1))
            rest_box = self._get_word_box(rest_start, rest_end)
            gap = max(rest_box.left - number_box.right, number_box.left - rest_box.right)
            if gap >= 0.4 * line.size:
                return EdgeNumber(
                    int(match[1]), number_box, self.text[rest_start:rest_end], *rest_box
                )
        return None

    def _is_followed_by_space(self, index: int) -> bool:
        """Whether the text object extends past the line-end hyphen at `index`.

        PDFium removes a space after such a hyphen from the text, but not from the object's bounds.
        """
        text_object = pdfium.FPDFText_GetTextObject(self._handle, index)
        bounds, glyph = [ctypes.c_float() for _ in "lbrt"], [ctypes.c_double() for _ in "lrbt"]
        pdfium.FPDFPageObj_GetBounds(text_object, *bounds)
        pdfium.FPDFText_GetCharBox(self._handle, index, *glyph)
        return bounds[2].value - glyph[1].value > 0.05

    def _get_box(self, index: int) -> Box:
        box = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._handle, index, box)
        return Box(box.left, box.right)

    def _get_font(self, index: int) -> _Font:
        matrix, (x, y) = self._matrix, self._origin
        pdfium.FPDFText_GetMatrix(self._handle, index, matrix)
        pdfium.FPDFText_GetCharOrigin(self._handle, index, x, y)
        size = pdfium.FPDFText_GetFontSize(self._handle, index) * math.hypot(matrix.a, matrix.b)
        return _Font(max(abs(size), 0.1), y.value, abs(matrix.b) > 0.3 * abs(matrix.a))

    def _get_word_box(self, start: int, end: int) -> Box:
        """Return the extent of the first and last characters of `text[start:end]`."""
        first, last = self._get_box(start), self._get_box(end - 1)
        return Box(min(first.left, last.left), max(first.right, last.right))

    def _get_word_boxes(self, start: int, end: int) -> list[Box]:
        """Return the boxes of the words from left to right. A change of direction splits a word."""
        words = re.compile(r"[!-~]+|[^\s!-~]+").finditer(self.text, start, end)
        return sorted(self._get_word_box(*word.span()) for word in words)

    def _get_font_name(self, index: int) -> bytes:
        self._font_name.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, index, self._font_name, 128, None)
        return self._font_name.value

    def _is_hidden(self, index: int) -> bool:
        """Whether the character is white or is drawn in the invisible mode."""
        has_color = pdfium.FPDFText_GetFillColor(self._handle, index, *self._color)
        if has_color and min(channel.value for channel in self._color[:3]) > 250:
            return True
        text_object = pdfium.FPDFText_GetTextObject(self._handle, index)
        mode = pdfium.FPDFTextObj_GetTextRenderMode(text_object)
        return mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
