"""Accuracy, speed and limits of the document readers. docs/formats.md has the results.

    python benchmarks/readers.py prose DATA/prose DATA/long
    python benchmarks/readers.py additions DATA/insertions/university-essays
    python benchmarks/readers.py formats DATA/insertions/university-essays
    python benchmarks/readers.py speed DATA/insertions/university-essays
    python benchmarks/readers.py limits

`formats` and `speed` need pandoc and LibreOffice. Times are CPU seconds.
"""

import html
import io
import json
import subprocess
import sys
import tempfile
import textwrap
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from itertools import accumulate, takewhile
from pathlib import Path

import cyclopts

from stylebreak.io.punctuation import ITEM_MARKER
from stylebreak.io.readers import parse_document, read_document

app = cyclopts.App(help=__doc__)

TITLE_PAGE = [
    "Tides, Tolls and Timetables: A Study of River Crossings",
    "Alex Example",
    "Student number: 20481234",
    "Department of History, University of Northbridge",
    "12 March 2024",
]
QUOTATIONS = [
    "Whoever has waited upon a cold slipway for the turning of the tide will require no argument "
    "to persuade him that a bridge is among the chief blessings of civil society, and that the "
    "toll demanded for it is seldom so heavy as the hours which it restores to him.",
    "We never had no clock in the boat. You went when the water let you and if the gentlemen "
    "missed their train well that was their lookout, my father always said, and I never saw any "
    "reason to think different (Ferryman, 1931, p. 12).",
]
REFERENCE_LISTS = [
    [
        "Abbot, C. D. (1987). Estuary crossings (2nd ed.). Northbridge Press.",
        "Brook, E., & van Dam, F. (2004). Milk prices and the decline of river transport in the "
        "age of steam. Journal of Rural Economy, 12(3), 45-67.",
        "Harbour Trust. (n.d.). A short history. https://example.org/history",
    ],
    [
        "Abbot, Clare. Estuary Crossings. Northbridge Press, 1987.",
        "Brook, Edwin, and Femke van Dam. “Milk Prices and River Transport.” Journal of Rural "
        "Economy, vol. 12, no. 3, 2004, pp. 45-67.",
        "Quill, Martha J. The Last Ferry. Penguin, 2011.",
    ],
    [
        "[1] C. D. Abbot, Estuary Crossings, 2nd ed. London: Northbridge Press, 1987.",
        "[2] E. Brook and F. van Dam, “Milk prices and river transport,” J. Rural Econ., vol. 12, "
        "no. 3, pp. 45-67, 2004.",
        "[3] M. Quill, “Bridges and their opponents,” in Proc. Local Works, 2011, pp. 101-119.",
    ],
]
PANDOC_WRITERS = {
    "plain.txt": "plain",
    "pandoc.md": "commonmark",
    "pandoc.docx": "docx",
    "pandoc.odt": "odt",
    "pandoc.rtf": "rtf",
    "pandoc.html": "html",
    "pandoc.epub": "epub",
    "pandoc.tex": "latex",
    "pandoc.xml": "tei",
}
LIBREOFFICE_SUFFIXES = ("docx", "odt", "rtf", "html", "epub", "pdf")
WORDS_PER_PAGE = 450
_MEASURE_READING = """
import json, resource, sys, time
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]),) * 2)
from stylebreak.errors import StylebreakError
from stylebreak.io.readers import read_document
start = time.process_time()
try:
    outcome = f"{len(read_document(Path(sys.argv[1])).text.split()):,} words"
except StylebreakError as error:
    outcome = str(error).partition(": ")[2]
peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
print(json.dumps([time.process_time() - start, peak / 1000, outcome]))
"""


def read_essays(directory: Path) -> list[list[str]]:
    paths = sorted(directory.glob("problem-*.txt"))
    return [path.read_text("utf-8").strip().split("\n") for path in paths]


def build_blocks(paragraphs: list[str], index: int) -> list[tuple[str, str]]:
    """Add a title page, two quotations and a reference list, as (HTML tag, text) pairs.

    The list's style, and whether it has a heading, depend on `index`.
    """
    blocks = [("p", paragraph) for paragraph in paragraphs]
    blocks.insert(2 * len(blocks) // 3, ("blockquote", QUOTATIONS[1]))
    blocks.insert(1, ("blockquote", QUOTATIONS[0]))
    heading = [("h1", "References")] if index % 2 else []
    references = [("p", entry) for entry in REFERENCE_LISTS[index % 3]]
    return [*(("p", line) for line in TITLE_PAGE), *blocks, *heading, *references]


def normalize_text(text: str) -> str:
    """Remove a list marker, and what HTML and LaTeX lose: repeated spaces and apostrophe shape."""
    text = text[marker.end() :] if (marker := ITEM_MARKER.match(text)) else text
    return " ".join(text.replace("’", "'").split())


def format_html(blocks: list[tuple[str, str]]) -> str:
    return "\n".join(f"<{tag}>{html.escape(text)}</{tag}>" for tag, text in blocks)


def format_text(blocks: list[tuple[str, str]], separator: str, width: int = 10**6) -> str:
    return separator.join(
        textwrap.indent(
            textwrap.fill(text, width, break_on_hyphens=False, break_long_words=False),
            "    " * (tag == "blockquote"),
        )
        for tag, text in blocks
    )


def convert_documents(sources: list[str], directory: Path) -> dict[str, list[Path]]:
    """Save each of the HTML `sources` in every format, and return the paths by format."""
    paths: dict[str, list[Path]] = {}
    for name, writer in PANDOC_WRITERS.items():
        paths[name] = [directory / f"{index}-{name}" for index in range(len(sources))]
        for source, path in zip(sources, paths[name], strict=True):
            if not path.exists():
                command = ["pandoc", "--quiet", "-s", "-f", "html", "-t", writer, "-o", str(path)]
                subprocess.run(command, input=source.encode(), check=True)
    for suffix in LIBREOFFICE_SUFFIXES:
        output_directory = directory / suffix
        if not output_directory.exists():
            profile = f"-env:UserInstallation={(directory / 'profile').resolve().as_uri()}"
            command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir"]
            inputs = map(str, paths["pandoc.docx"])
            subprocess.run(
                [*command, str(output_directory), *inputs], check=True, capture_output=True
            )
        paths[f"libreoffice.{suffix}"] = [
            output_directory / f"{path.stem}.{suffix}" for path in paths["pandoc.docx"]
        ]
    return paths


def measure_reading(path: Path, max_memory_bytes: int = 4 * 10**9) -> str:
    """Read `path` in a new process with a capped address space, and describe the outcome."""
    command = [sys.executable, "-c", _MEASURE_READING, str(path), str(max_memory_bytes)]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode:
        return f"crashed with exit code {process.returncode}: {process.stderr[-200:]}"
    seconds, megabytes, outcome = json.loads(process.stdout)
    return f"{seconds:6.2f} s {megabytes:5.0f} MB  {outcome}"


@app.command(name="prose")
def measure_prose(*directories: Path) -> None:
    """The share of words that are excluded from files that hold only running text."""
    for directory in directories:
        word_count = 0
        excluded_counts: Counter[str] = Counter()
        for path in directory.rglob("problem-*.txt"):
            word_count += len(path.read_text("utf-8").split())
            for block in read_document(path).excluded:
                excluded_counts[block.reason] += len(block.text.split())
        share = excluded_counts.total() / word_count
        print(f"{directory.name}: {share:.3%} of {word_count:,} words", dict(excluded_counts))


@app.command(name="additions")
def measure_additions(directory: Path) -> None:
    """The essays whose running text is unchanged by a title page, quotations and references."""
    essays = read_essays(directory)
    formatters = {
        "a paragraph a line.txt": lambda blocks: format_text(blocks, "\n"),
        "blank lines.txt": lambda blocks: format_text(blocks, "\n\n"),
        "wrapped.txt": lambda blocks: format_text(blocks, "\n\n", 72),
        "markup.html": format_html,
    }
    for name, format_blocks in formatters.items():
        equal_count = 0
        for index, paragraphs in enumerate(essays):
            versions = [("p", text) for text in paragraphs], build_blocks(paragraphs, index)
            texts = {parse_document(format_blocks(v).encode(), name).text for v in versions}
            equal_count += len(texts) == 1
        print(f"{name}: {equal_count} of {len(essays)}")


@app.command(name="formats")
def measure_formats(directory: Path, count: int = 30, cache: Path | None = None) -> None:
    """The essays, with additions, whose paragraphs are read back exactly from each format."""
    essays = read_essays(directory)[:count]
    sources = [format_html(build_blocks(essay, index)) for index, essay in enumerate(essays)]
    with tempfile.TemporaryDirectory() as temporary:
        for name, paths in convert_documents(sources, cache or Path(temporary)).items():
            equal_count = paragraph_count = 0
            for essay, path in zip(essays, paths, strict=True):
                expected = list(map(normalize_text, essay))
                actual = list(map(normalize_text, read_document(path).text.split("\n\n")))
                equal_count += actual == expected
                paragraph_count += len(set(actual) & set(expected))
            total = sum(len(set(essay)) for essay in essays)
            print(f"{name}: {equal_count} of {len(essays)}; {paragraph_count}/{total} paragraphs")


@app.command(name="speed")
def measure_speed(
    directory: Path, pages: tuple[int, ...] = (30, 300), cache: Path | None = None
) -> None:
    """Time and peak memory to read each format by length, and the time to analyze the text."""
    import stylebreak

    paragraphs = [paragraph for essay in read_essays(directory) for paragraph in essay] * 2
    totals = list(accumulate(len(paragraph.split()) for paragraph in paragraphs))
    sources = []
    for page_count in pages:
        count = len(list(takewhile((page_count * WORDS_PER_PAGE).__gt__, totals)))
        sources.append(format_html([("p", paragraph) for paragraph in paragraphs[:count]]))
    analyzer = stylebreak.load()
    with tempfile.TemporaryDirectory() as temporary:
        paths = convert_documents(sources, cache or Path(temporary))
        for name in paths:
            for page_count, path in zip(pages, paths[name], strict=True):
                print(f"{name:17} {page_count:5} pages {measure_reading(path)}")
        for page_count, path in zip(pages, paths["pandoc.docx"], strict=True):
            document = read_document(path)
            start = time.process_time()
            analyzer.analyze(document)
            print(f"{'analysis':17} {page_count:5} pages {time.process_time() - start:6.2f} s")


def build_archive(parts: dict[str, str]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def build_docx(body: str) -> bytes:
    relationships = '<r><Relationship Type="/officeDocument" Target="document.xml"/></r>'
    document = f"<w:document><w:body>{body}</w:body></w:document>"
    return build_archive({"_rels/.rels": relationships, "document.xml": document})


def build_pdf(page_count: int, instructions: bytes) -> bytes:
    """Return a PDF whose pages share one content stream. PDFium rebuilds its missing index."""
    stream = zlib.compress(instructions)
    page = b"<</Type/Page/Parent 2 0 R/Contents 3 0 R/MediaBox[0 0 612 792]>>"
    references = b" ".join(b"%d 0 R" % (4 + index) for index in range(page_count))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (page_count, references),
        b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        *[page] * page_count,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>"


def build_page(line_count: int, text: bytes) -> bytes:
    """Return the drawing instructions for `line_count` lines of `text`."""
    return b"BT /F 2 Tf 3 TL 72 780 Td " + b"(%s) Tj T* " % text * line_count + b"ET"


@app.command(name="limits")
def measure_limits() -> None:
    """Time and peak memory to refuse files past the limits, with a 1 GB address space."""
    run = "<w:r><w:t>One more sentence.</w:t></w:r>"
    line = b"BT /F 12 Tf 72 700 Td (One more sentence.) Tj ET\n"
    builders: dict[str, Callable[[], bytes]] = {
        "bytes.txt": lambda: b"word " * 11_000_000,
        "lines.txt": lambda: b"word\n" * 2_000_000,
        "paragraphs.txt": lambda: b"One more sentence.\n\n" * 400_000,
        "paragraph-lines.txt": lambda: b"One more sentence.\n" * 900_000,
        "paragraphs.md": lambda: b"One more sentence.\n\n" * 400_000,
        "syntax.md": lambda: b"*a* " * 5_000_000,
        "nesting.md": lambda: b">" * 5000 + b" word",
        "bytes.docx": lambda: build_docx(" " * 250_000_000),
        "tags.docx": lambda: build_docx("<w:p/>" * 30_000_000),
        "characters.docx": lambda: build_docx(f"<w:p><w:t>{'word ' * 30_000_000}</w:t></w:p>"),
        "paragraphs.docx": lambda: build_docx(f"<w:p>{run}</w:p>" * 500_000),
        "spaces.odt": lambda: build_archive(
            {"content.xml": "<p>a" + '<s c="99999"/>' * 100_000 + "</p>"}
        ),
        "tags.html": lambda: b"<b>a</b>" * 5_000_000,
        "paragraphs.html": lambda: b"<p>One more sentence." * 900_000,
        "nesting.html": lambda: b"<div>" * 100_000 + b"word",
        "entities.xml": lambda: b'<!DOCTYPE TEI [<!ENTITY a "aaaa">]><TEI>&a;</TEI>',
        "paragraphs.xml": lambda: b"<TEI>" + b"<p>One more sentence.</p>" * 900_000 + b"</TEI>",
        "groups.rtf": lambda: b"{\\rtf1 " + b"{a}" * 10_000_000 + b"}",
        "paragraphs.rtf": lambda: b"{\\rtf1 " + b"One more sentence.\\par " * 900_000 + b"}",
        "syntax.tex": lambda: b"{a}" * 5_000_000,
        "paragraphs.tex": lambda: b"One more sentence.\n\n" * 400_000,
        "nesting.tex": lambda: b"{" * 100_000,
        "pages.pdf": lambda: build_pdf(30_000, line),
        "lines.pdf": lambda: build_pdf(5000, build_page(250, b"One more sentence.")),
        "characters.pdf": lambda: build_pdf(5000, build_page(101, b"word " * 19 + b"words")),
        "stream.pdf": lambda: build_pdf(1, line * 10_000_000),
        "text.pdf": lambda: build_pdf(1, line * 300_000),
    }
    with tempfile.TemporaryDirectory() as temporary:
        for name, build_content in builders.items():
            (path := Path(temporary, name)).write_bytes(build_content())
            print(f"{name:20}{measure_reading(path, 10**9)}", flush=True)
            path.unlink()


if __name__ == "__main__":
    app()
