"""Seconds to analyze one document of growing length, through each interface.

    python benchmarks/documents.py AUTHORS/novels.jsonl

Run it on an idle machine.
"""

import sys
import tempfile
import time
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

import cyclopts
from speed import run_command

import stylebreak
from stylebreak.datasets.authors import read_authored_texts
from stylebreak.report.tables import format_table
from stylebreak.segmentation.segments import Unit

WORD_COUNTS = (2_000, 10_000, 100_000, 500_000)


def main(texts: Path, segment: Unit = "paragraphs", model: str = "general") -> None:
    paragraphs = [paragraph for text in read_authored_texts(texts) for paragraph in text.paragraphs]
    totals = list(accumulate(len(paragraph.split()) for paragraph in paragraphs))
    analyzer = stylebreak.load(model)
    rows = [["words", "library", "page", "command with --html", "peak MB"]]
    for word_count in WORD_COUNTS:
        text = "\n\n".join(paragraphs[: bisect_right(totals, word_count)])
        start_time = time.perf_counter()
        result = analyzer.analyze(text, segment=segment)
        result.to_dict()
        analysis_time = time.perf_counter()
        result.to_html()
        page_time = time.perf_counter()
        with tempfile.TemporaryDirectory() as directory:
            (path := Path(directory, "text.txt")).write_text(text, "utf-8")
            options = ["--segment", segment, "--model", model, "--html", f"{directory}/report.html"]
            seconds, memory = run_command(
                [sys.executable, "-m", "stylebreak", "analyze", str(path), *options]
            )
        durations = (analysis_time - start_time, page_time - analysis_time, seconds)
        rows.append([f"{word_count:,}", *(f"{value:.2f}" for value in durations), f"{memory:.0f}"])
    print(format_table(rows))


if __name__ == "__main__":
    cyclopts.run(main)
