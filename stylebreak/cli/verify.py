"""`stylebreak verify`."""

import json
import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from stylebreak.api import load
from stylebreak.cli.documents import Include, list_sources, require_html_file, write_html_file
from stylebreak.persistence.catalog import DEFAULT
from stylebreak.pipeline.sources import expand_directories
from stylebreak.report.findings import describe_skipped, shorten_names
from stylebreak.report.terminal import format_comparison, format_comparison_caveat

logger = logging.getLogger(__name__)


def verify(
    *files: Path,
    known: Path,
    include: Include = "",
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    html: Path | None = None,
    model: str = DEFAULT,
) -> int:
    """Compare documents with the known writing of one or more candidates.

    Parameters
    ----------
    files
        The questioned documents, or directories to search. With none, standard input is read.
    known
        A directory with a subdirectory of documents for each candidate, or one candidate's.
    as_json
        Print JSON, one line for each file.
    html
        Also write a report to this .html file.
    model
        A shipped model's name, or a model directory. It must have a style encoder.
    """
    if html:
        require_html_file(html, files)
    sources, skipped = expand_directories(list_sources(files))
    if skipped:
        logger.warning(describe_skipped(skipped))
    results = load(model, show_progress=True).verify_many(
        sources,
        known,
        include=include.replace(",", " ").split(),
        on_error=lambda _, error: logger.error("%s", error),
    )
    if as_json:
        for result in results:
            print(json.dumps(result.to_dict()))
    elif results:
        blocks = map(format_comparison, results)
        print(*blocks, format_comparison_caveat(results[0]), sep="\n\n", flush=True)
    if html and results:
        from stylebreak.report.verification import render_verification_page

        names = shorten_names([result.document.name for result in results])
        write_html_file(html, render_verification_page(list(zip(names, results, strict=True))))
    return int(len(results) < len(sources))
