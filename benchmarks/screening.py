"""How well and how fast `analyze` screens a batch of .docx files.

    python benchmarks/screening.py ranking INSERTIONS/university-essays INSERTIONS/llm
    python benchmarks/screening.py false-positives VERIFICATION
    python benchmarks/screening.py speed AUTHORS/bawe.jsonl

Every saved essay gets a title and a reference list of invented works.
"""

import json
import random
import resource
import sys
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

import cyclopts
import docx
from prose import measure_calibration_error
from sklearn.metrics import roc_auc_score
from speed import run_command

import stylebreak
from stylebreak.datasets.authors import read_authored_texts
from stylebreak.report.tables import format_table
from stylebreak.segmentation.segments import Unit, read_segments
from stylebreak.training.grouping import group_by

ESSAY_COUNT, ESSAY_WORDS = 200, 2000
SURNAMES = ("Abara", "Brandt", "Castell", "Dunmore", "Eklund", "Farrow", "Goto", "Halloran")
TITLES = ("Markets and memory", "A theory of small groups", "Measuring what schools teach")
CITATION_STYLES = (
    "{surname}, J. ({year}). {title}. Journal of Social Inquiry, {volume}(2), 101–128.",
    "{surname}, Jane. “{title}.” Review of Letters, vol. {volume}, {year}, pp. 33-58.",
    "[{number}] J. {surname}, {title}. London: Harbour Press, {year}.",
)
app = cyclopts.App()


def save_essay(path: Path, paragraphs: Sequence[str]) -> None:
    rng, document = random.Random(path.name), docx.Document()
    document.add_heading(rng.choice(TITLES))
    for paragraph in paragraphs:
        document.add_paragraph("".join(c for c in paragraph if c >= " "))
    document.add_heading("References", 2)
    style = rng.choice(CITATION_STYLES)
    for number, surname in enumerate(SURNAMES[: rng.randint(4, len(SURNAMES))], 1):
        year, volume, title = rng.randint(1970, 2020), rng.randint(1, 60), rng.choice(TITLES)
        document.add_paragraph(
            style.format(number=number, surname=surname, year=year, volume=volume, title=title)
        )
    document.save(str(path))


@app.command(name="ranking")
def measure_ranking(*genres: Path, model: str = "general") -> None:
    """Score `document_probability` on directories of labelled problems."""
    analyzer = stylebreak.load(model, show_progress=True)
    rows = [["genre", "documents", "failed", "mixed", "AUC", "ECE", "one author: marked", "p ≥ .5"]]
    for genre in genres:
        with TemporaryDirectory() as directory:
            is_mixed = {}
            for problem in genre.glob("problem-*.txt"):
                save_essay(path := Path(directory, f"{problem.stem}.docx"), read_segments(problem))
                truth = json.loads((genre / f"truth-{problem.stem}.json").read_bytes())
                is_mixed[str(path)] = any(truth["changes"])
            screening = analyzer.screen(Path(directory))
        labels = [is_mixed[result.document.name] for result in screening.results]
        scores = [result.ranking_score for result in screening.results]
        single = [r for r in screening.results if not is_mixed[r.document.name]]
        values = [fmean(labels), roc_auc_score(labels, scores)]
        values += [measure_calibration_error(scores, labels), *measure_marked_rates(single)]
        counts = len(screening.results), len(screening.failures)
        rows.append([genre.name, *map(str, counts), *(f"{value:.3f}" for value in values)])
    print(format_table(rows))


def measure_marked_rates(results: Sequence[stylebreak.Result]) -> list[float]:
    """Return the share with a marked change, and the share with a probability of .5 or more."""
    return [fmean(any(r.changes) for r in results), fmean(r.ranking_score >= 0.5 for r in results)]


@app.command(name="false-positives")
def measure_false_positives(
    texts: Path, max_count: int = 300, segment: Unit = "paragraphs", model: str = "general"
) -> None:
    """Analyze up to `max_count` one-author texts of each collection."""
    analyzer = stylebreak.load(model, show_progress=True)
    rows = [["collection", "documents", "median words", "marked", "p ≥ .5", "unfamiliar"]]
    for name, group in group_by(read_authored_texts(texts), attrgetter("collection")).items():
        sample = random.Random(0).sample(group, min(max_count, len(group)))
        documents = ["\n\n".join(text.paragraphs) for text in sample]
        results = analyzer.screen(documents, segment=segment).results
        rates = [*measure_marked_rates(results), fmean(r.is_unfamiliar for r in results)]
        word_count = median(result.word_count for result in results)
        rows.append([name, str(len(results)), f"{word_count:.0f}", *(f"{r:.3f}" for r in rates)])
    print(format_table(rows))


@app.command(name="speed")
def measure_speed(texts: Path, model: str = "general") -> None:
    """Time the command from .docx files to an HTML index. Run it on an idle machine."""
    paragraphs = (paragraph for text in read_authored_texts(texts) for paragraph in text.paragraphs)
    with TemporaryDirectory() as essays, TemporaryDirectory() as report:
        for number in range(ESSAY_COUNT):
            essay: list[str] = []
            while sum(len(paragraph.split()) for paragraph in essay) < ESSAY_WORDS:
                essay.append(next(paragraphs))
            save_essay(Path(essays, f"essay-{number}.docx"), essay)
        options = ["--html", report, "--model", model]
        seconds, memory = run_command(
            [sys.executable, "-m", "stylebreak", "analyze", essays, *options]
        )
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {memory:.0f} MB")


if __name__ == "__main__":
    app()
