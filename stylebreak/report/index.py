"""The report on a batch: a ranked index, and a page for each document."""

import hashlib
import re
from pathlib import Path

from stylebreak.errors import StylebreakError
from stylebreak.io.output import require_replaceable, write_output
from stylebreak.pipeline.screening import Batch
from stylebreak.report.charts import plan_bars
from stylebreak.report.findings import shorten_names
from stylebreak.report.page import render_page
from stylebreak.report.rendering import render_template

_INDEX_NAME = "index.html"
_MAX_STEM_LENGTH = 40
_SPARKLINE_BAR_COUNT = 40


def require_index_directory(directory: Path) -> None:
    """Raise StylebreakError unless an index may be written into `directory`."""
    if directory.exists() and not directory.is_dir():
        raise StylebreakError(f"{directory}: exists and is not a directory; name another")
    require_replaceable(directory / _INDEX_NAME, "html")


def _name_page(name: str) -> str:
    """Return a file name that needs no URL escaping, and that differs for each `name`."""
    stem = re.sub(r"[^A-Za-z0-9]+", "-", Path(name).stem)[:_MAX_STEM_LENGTH].strip("-")
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:10]
    return f"{stem or 'document'}-{digest}.html"


def write_index(batch: Batch, directory: Path) -> None:
    """Write the pages, then `index.html`, into `directory`. Other files there are kept.

    Raises:
        StylebreakError: Before any write, if a file that stylebreak did not write would be
            replaced. Later, if a write fails.
    """
    results = batch.ranked
    names = [result.document.name or f"text {rank}" for rank, result in enumerate(results, 1)]
    short_names = shorten_names([*names, *(failure.name for failure in batch.failures)])
    rows = [
        (name, _name_page(name), result, plan_bars(result, _SPARKLINE_BAR_COUNT))
        for name, result in zip(short_names, results, strict=False)
    ]
    require_index_directory(directory)
    for _, page_name, _, _ in rows:
        require_replaceable(directory / page_name, "html")
    for name, page_name, result, _ in rows:
        page = render_page([(name, result)], index_url=_INDEX_NAME)
        write_output(directory / page_name, page.encode(errors="replace"), "html")
    index = render_template("index.html", rows=rows, batch=batch)
    write_output(directory / _INDEX_NAME, index.encode(errors="replace"), "html")
