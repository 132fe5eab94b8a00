"""`stylebreak analyze`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from stylebreak.api import Screening, load
from stylebreak.cli.documents import Include, list_sources, require_html_file, write_html_file
from stylebreak.cli.options import AT_LEAST_ONE, Threshold
from stylebreak.errors import StylebreakError
from stylebreak.io.output import require_replaceable, write_output
from stylebreak.persistence.catalog import DEFAULT
from stylebreak.pipeline.screening import COLUMNS
from stylebreak.report.findings import describe_skipped, shorten_names
from stylebreak.report.tables import format_table
from stylebreak.report.terminal import format_caveat, format_ranking, format_result
from stylebreak.segmentation.segments import DocumentUnit

logger = logging.getLogger(__name__)


def analyze(
    *files: Path,
    segment: DocumentUnit = "paragraphs",
    threshold: Threshold = None,
    authors: Annotated[int | None, AT_LEAST_ONE] = None,
    min_passage: Annotated[int, AT_LEAST_ONE] = 1,
    include: Include = "",
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    csv: Path | None = None,
    html: Path | None = None,
    model: str = DEFAULT,
    level: Literal["easy", "medium", "hard"] | None = None,
) -> int:
    """Show where the author changes in documents, or rank a directory of them.

    Parameters
    ----------
    files
        Documents, or directories to search. With none, or with -, standard input is read.
    segment
        Where a change may lie. sections start at headings; lines is PAN's format.
    threshold
        The probability from which a boundary is a change. By default, the model's own.
    authors
        The number of authors, if it is known.
    min_passage
        The fewest segments that a passage may have.
    as_json
        Print JSON, one line for each file.
    csv
        Also write a row for each document to this file.
    html
        Also write a report: one .html file, or a directory with an index and a page a document.
    model
        A shipped model's name, or a model directory.
    level
        The benchmark level, for a model that was trained on levels.
    """
    index_directory = html if html and (html.is_dir() or not html.suffix) else None
    if index_directory:
        from stylebreak.report.index import require_index_directory

        require_index_directory(index_directory)
    elif html:
        require_html_file(html, files)
    if csv:
        require_replaceable(csv, "csv", COLUMNS)
        if html and html.resolve() == csv.resolve():
            raise StylebreakError(f"--csv and --html both name {csv}")
    sources = list_sources(files)
    screening = load(model, show_progress=True).screen(
        sources,
        segment=segment,
        threshold=threshold,
        authors=authors,
        min_passage=min_passage,
        level=level,
        include=include.replace(",", " ").split(),
    )
    is_ranked = any(path.is_dir() for path in files)
    results = screening.ranked if is_ranked else screening.results
    _print_results(screening, is_ranked, as_json)
    if csv:
        rows = [COLUMNS, *(list(record.values()) for record in screening.to_records())]
        # Excel needs the byte order mark to read UTF-8.
        write_output(csv, f"{format_table(rows, 'csv')}\n".encode("utf-8-sig"), "csv", COLUMNS)
        logger.info("Wrote %s.", csv)
    if index_directory:
        screening.write_html(index_directory)
        logger.info("Wrote %s.", index_directory / "index.html")
    elif html and results:
        from stylebreak.report.page import render_page

        names = shorten_names([result.document.name for result in results])
        write_html_file(html, render_page(list(zip(names, results, strict=True)), screening))
    return int(bool(screening.failures))


def _print_results(screening: Screening, is_ranked: bool, as_json: bool) -> None:
    results = screening.ranked if is_ranked else screening.results
    if as_json:
        for result in results:
            print(json.dumps({"file": result.document.name, **result.to_dict()}), flush=True)
    elif results:
        blocks = [format_ranking(results)] if is_ranked else map(format_result, results)
        print(*blocks, format_caveat(results), sep="\n\n", flush=True)
    if screening.skipped:
        logger.warning(describe_skipped(screening.skipped))
    for name, cause in screening.failures:
        logger.error("%s: %s", name, cause)
