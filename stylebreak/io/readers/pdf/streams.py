"""Size checks on a PDF's compressed streams, which PDFium would unpack without a limit."""

import re
import zlib

from stylebreak.config.limits import (
    MAX_PDF_STREAM_BYTES,
    MAX_PDF_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    require_at_most,
)

_STREAM_START = re.compile(rb"stream\r?\n(?<!endstream\n)(?<!endstream\r\n)")
_NOT_PAGE_CONTENT = re.compile(rb"/Image(?![BCI])|/Length1|/Type1C|/CIDFontType|/EmbeddedFile")
_MAX_DICTIONARY_BYTES = 1000


def require_small_streams(content: bytes) -> None:
    """Raise TooLargeError if the Flate streams in `content` unpack past a limit.

    Images, fonts and attachments are skipped. Encrypted streams cannot be checked.
    """
    total_size = offset = 0
    while match := _STREAM_START.search(content, offset):
        header = content[max(match.start() - _MAX_DICTIONARY_BYTES, offset) : match.start()]
        offset = content.find(b"endstream", match.end())
        if offset < 0:
            return
        if _NOT_PAGE_CONTENT.search(header.rpartition(b" obj")[2]):
            continue
        stream = content[match.end() : offset]
        if b"/Fl" in header:
            try:
                stream = zlib.decompressobj().decompress(stream, MAX_PDF_STREAM_BYTES + 1)
            except zlib.error:
                continue
        total_size += len(stream)
        require_at_most(len(stream), MAX_PDF_STREAM_BYTES, "bytes of drawing data on a page")
        require_at_most(total_size, MAX_UNPACKED_BYTES, "bytes of drawing data")
        if len(stream) > MAX_PDF_TEXT_BYTES:
            text_size = sum(
                len(part.partition(b"ET")[0]) for part in stream.split(b"BT", 10**6)[1:]
            )
            require_at_most(text_size, MAX_PDF_TEXT_BYTES, "bytes of text data on a page")
