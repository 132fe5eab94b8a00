"""The library's entry point."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylebreak.config.base import LEVELS
from stylebreak.errors import StylebreakError, collect_results
from stylebreak.io.prose import Document, validate_include
from stylebreak.persistence.catalog import DEFAULT, find_model
from stylebreak.persistence.directory import read_model
from stylebreak.pipeline.decoding import Prediction
from stylebreak.pipeline.embeddings import (
    encode_documents,
    extract_author_embeddings,
    get_vector_widths,
)
from stylebreak.pipeline.model import Model
from stylebreak.pipeline.result import Analysis
from stylebreak.pipeline.screening import Batch, Failure
from stylebreak.pipeline.sections import merge_sections
from stylebreak.pipeline.sources import (
    Source,
    build_source_error,
    expand_directories,
    get_source_name,
    load_segments,
    validate_unit,
)
from stylebreak.pipeline.verification import Comparison, Lineup, find_candidates
from stylebreak.pipeline.verifier import Verifier
from stylebreak.progress import track_progress
from stylebreak.segmentation.segments import DocumentUnit, Segment, split_document

KnownWriting = Path | Mapping[str, Sequence[Source]]
"""A directory, or each candidate's documents by name."""
ErrorHandler = Callable[[Source, StylebreakError], None]
logger = logging.getLogger(__name__)

# The report modules are imported on use, because Jinja is a slow import.


class Result(Analysis):
    """An analysis that can render itself."""

    def to_html(self, title: str = "Document") -> str:
        """Return one self-contained page, with `title` as the document's name."""
        from stylebreak.report.page import render_page

        return render_page([(title, self)])

    def _repr_html_(self) -> str:
        from stylebreak.report.rendering import render_frame

        return render_frame(self.to_html())


class Screening(Batch[Result]):
    """A batch of results that can write its report."""

    def write_html(self, directory: Path) -> None:
        """Write `index.html` and a page for each document into `directory`.

        Raises:
            StylebreakError: A page would replace a file that stylebreak did not write.
        """
        from stylebreak.report.index import write_index

        write_index(self, Path(directory))


class Verification(Comparison):
    """A comparison with known writing that can render itself."""

    def to_html(self, title: str = "Document") -> str:
        """Return one self-contained page, with `title` as the document's name."""
        from stylebreak.report.verification import render_verification_page

        return render_verification_page([(title, self)])

    def _repr_html_(self) -> str:
        from stylebreak.report.rendering import render_frame

        return render_frame(self.to_html())


def load(
    model: str | Path = DEFAULT, device: str = "cpu", *, show_progress: bool = False
) -> "Analyzer":
    """Open a model.

    Args:
        model: A shipped model's name, or a model directory.
        device: `cpu`, `auto`, or a torch device such as `cuda:1`.
        show_progress: Whether the analyzer draws progress bars, if stderr is a terminal.

    Returns:
        An analyzer, which can be used for any number of documents.

    Raises:
        StylebreakError: The model is missing or damaged, or the device cannot be used.
    """
    directory = find_model(model)
    saved = read_model(directory)
    verifier = Verifier.load(directory, saved.manifest)
    return Analyzer(Model(saved, device), directory.resolve().name, verifier, show_progress)


class _Input(NamedTuple):
    index_in_batch: int
    document: Document
    segments: list[Segment]
    model_segments: list[Segment]
    """What the network reads: the paragraphs of sections, or else `segments`."""


class _ObservedTexts(list[str]):
    """Segment texts that report the end of each window that the predictor slices from them."""

    def __init__(self, item: _Input, report_progress: Callable[[float], None]) -> None:
        super().__init__(segment.text for segment in item.model_segments)
        self._offset, self._report_progress = item.index_in_batch, report_progress

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice) and key.stop:
            self._report_progress(self._offset + key.stop / len(self))
        return super().__getitem__(key)


class Analyzer:
    """A loaded model. `load` makes one.

    A document is a `str` (always the text itself), a `pathlib.Path`, or a list of segments, which
    are taken as they are.
    """

    def __init__(
        self, model: Model, name: str, verifier: Verifier | None = None, show_progress: bool = False
    ) -> None:
        self.model, self.name, self.verifier = model, name, verifier
        self.show_progress = show_progress

    def analyze(
        self,
        document: Source,
        *,
        segment: DocumentUnit = "paragraphs",
        threshold: float | None = None,
        authors: int | None = None,
        min_passage: int = 1,
        level: str | None = None,
        include: Collection[str] = (),
    ) -> Result:
        """Find where the author changes.

        Args:
            document: A text, a path or a list of segments.
            segment: Where a change may lie: between paragraphs, sentences, sections or lines.
            threshold: The lowest probability of a change. By default, the model's own.
            authors: The number of authors, if it is known.
            min_passage: The fewest segments in a passage.
            level: The benchmark level, for a model that was trained on levels.
            include: The kinds of excluded block to analyze, such as "quotations".

        Returns:
            The result, whose `decide` applies other settings without running the model again.

        Raises:
            StylebreakError: An argument is invalid, or the document is unreadable or one segment.
        """
        (result,) = self.analyze_many([document], segment=segment, level=level, include=include)
        return result.decide(threshold, authors=authors, min_passage=min_passage)

    def analyze_many(
        self,
        documents: Iterable[Source],
        *,
        segment: DocumentUnit = "paragraphs",
        progress: Callable[[int], None] | None = None,
        level: str | None = None,
        include: Collection[str] = (),
    ) -> list[Result]:
        """Return a result for each document. The first error is raised.

        `progress` is called with the number of finished documents. See `analyze` for the rest.
        """
        results = []
        for result in self._run_model(_list_sources(documents), segment, level, include):
            results.append(result)
            if progress:
                progress(len(results))
        return results

    def screen(
        self,
        documents: Path | Iterable[Source],
        *,
        segment: DocumentUnit = "paragraphs",
        threshold: float | None = None,
        authors: int | None = None,
        min_passage: int = 1,
        level: str | None = None,
        include: Collection[str] = (),
    ) -> Screening:
        """Analyze a batch, in which a document that fails does not stop the others.

        `documents` is a directory, or a list of documents and directories. See `analyze` for the
        other arguments.

        Returns:
            The results, which can be ranked, and the failures.

        Raises:
            StylebreakError: An argument is invalid, or a directory holds no document.
        """
        sources, skipped = expand_directories(documents)
        screening = Screening([], [], skipped)

        def record_failure(source: Source, error: StylebreakError) -> None:
            name = get_source_name(source)
            screening.failures.append(Failure(name, str(error).removeprefix(f"{name}: ")))

        for result in self._run_model(sources, segment, level, include, record_failure):
            try:
                decided = result.decide(threshold, authors=authors, min_passage=min_passage)
                screening.results.append(decided)
            except StylebreakError as error:
                record_failure(result.document, error)
        return screening

    def encode(self, texts: Iterable[Source], *, include: Collection[str] = ()) -> NDArray:
        """Return a style embedding for each text.

        Args:
            texts: Documents of any length.
            include: The kinds of excluded block to embed too.

        Returns:
            A float32 array [texts, width] with rows of norm 1, so a dot product is a cosine.

        Raises:
            StylebreakError: The model has no style encoder, or a text is unreadable or empty.
        """
        widths = get_vector_widths(self.model.manifest, "encode")
        sources = _list_sources(texts)
        sums = np.zeros((len(sources), sum(widths)), np.float32)
        documents = (load_segments(source, "sentences", include) for source in sources)
        with track_progress("Encoding", len(sources), self.show_progress) as report_progress:
            for index, text in enumerate(encode_documents(self.model, documents)):
                sums[index] = text.passages.vectors.sum(0)
                report_progress(index + 1)
        return extract_author_embeddings(sums, widths)

    def verify(
        self, document: Source, known: KnownWriting, *, include: Collection[str] = ()
    ) -> Verification:
        """Compare a document with the known writing of one or more candidates.

        Args:
            document: The questioned document.
            known: A directory with a subdirectory for each candidate, a directory of one
                candidate's documents, or a mapping from each name to a list of documents.
            include: The kinds of excluded block to compare too.

        Returns:
            Each candidate's probability of being the author, overall and along the text.

        Raises:
            StylebreakError: The model has no style encoder, or a document is unreadable.
        """
        return self.verify_many([document], known, include=include)[0]

    def verify_many(
        self,
        documents: Iterable[Source],
        known: KnownWriting,
        *,
        include: Collection[str] = (),
        on_error: ErrorHandler | None = None,
    ) -> list[Verification]:
        """Verify each document, encoding the known writing once. See `verify`.

        If `on_error` is given, it receives each questioned document that fails with its error,
        and the others are still verified.
        """
        sources, include = _list_sources(documents), validate_include(include)
        lineup, verifications = self._build_lineup(known, include), []

        def load_documents() -> Iterator[tuple[Document, list[Segment]]]:
            for source in sources:
                with _handle_errors(source, on_error):
                    yield load_segments(source, "sentences", include)

        with track_progress("Comparing", len(sources), self.show_progress) as report_progress:
            for text in encode_documents(self.model, load_documents()):
                with _handle_errors(text.document, on_error):
                    verifications.append(Verification(**vars(lineup.compare(text))))
                report_progress(len(verifications))
        return verifications

    def _build_lineup(self, known: KnownWriting, include: Collection[str]) -> Lineup:
        lineup = Lineup(self.model, self.name, self.verifier)
        candidates = known if isinstance(known, Mapping) else find_candidates(Path(known))
        sources = {name: _list_sources(documents) for name, documents in candidates.items()}
        if not sources or not all(sources.values()):
            raise StylebreakError("known must name candidates, each with at least one document")
        names = [name for name, documents in sources.items() for _ in documents]
        arguments = [(source, "sentences", include) for name in sources for source in sources[name]]
        with track_progress("Reading known texts", len(names), self.show_progress) as report:
            documents = collect_results(load_segments, arguments)
            for index, text in enumerate(encode_documents(self.model, documents)):
                lineup.add_known_text(names[index], text)
                report(index + 1)
        return lineup

    def _run_model(
        self,
        sources: Sequence[Source],
        unit: DocumentUnit,
        level: str | None,
        include: Collection[str],
        on_error: ErrorHandler | None = None,
    ) -> Iterator[Result]:
        validate_unit(unit)
        level, include = self._resolve_level(level), validate_include(include)

        def load_inputs() -> Iterator[_Input]:
            for index, source in enumerate(sources):
                with _handle_errors(source, on_error):
                    yield _load_input(index, source, unit, include)

        with track_progress("Analyzing", len(sources), self.show_progress) as report_progress:
            to_predict, to_keep = tee(load_inputs())
            texts = (_ObservedTexts(item, report_progress) for item in to_predict)
            predictions = self.model.predict_documents(texts, level, with_authors=True)
            for item, prediction in zip(to_keep, predictions, strict=True):
                yield self._build_result(item, prediction, level)

    def _resolve_level(self, level: str | None) -> str | None:
        if level not in (None, *LEVELS):
            raise StylebreakError(f"level must be one of {', '.join(LEVELS)}, not {level!r}")
        known_level = self.model.manifest.get_known_level(level)
        if level != known_level:
            logger.warning("The model %s has no level %s, so it is ignored.", self.name, level)
        return known_level

    def _build_result(self, item: _Input, prediction: Prediction, level: str | None) -> Result:
        if has_sections := item.segments is not item.model_segments:
            offsets = [paragraph.start for paragraph in item.model_segments]
            starts = np.searchsorted(offsets, [section.start for section in item.segments])
            prediction = merge_sections(prediction, starts)
        manifest, text = self.model.manifest, item.document.text
        return Result(
            text,
            item.segments,
            prediction.probabilities.tolist(),
            manifest.get_threshold(level),
            self.name,
            manifest.scores,
            prediction.evidence,
            is_default=not has_sections,
            document_probability=prediction.document_probability,
            validation_data=manifest.validation_data,
            document=item.document,
            level=level,
            is_unfamiliar=bool(self.verifier and self.verifier.vocabulary.is_unfamiliar(text)),
        )


@contextmanager
def _handle_errors(source: Source, on_error: ErrorHandler | None) -> Iterator[None]:
    """Pass a StylebreakError in the block to `on_error`. Without a handler, it is raised."""
    try:
        yield
    except StylebreakError as error:
        if on_error is None:
            raise
        on_error(source, error)


def _list_sources(documents: Iterable[Source]) -> list[Source]:
    if isinstance(documents, str | Path):
        raise StylebreakError(f"expected a list of documents, not one {type(documents).__name__}")
    return list(documents)


def _load_input(index: int, source: Source, unit: DocumentUnit, include: Collection[str]) -> _Input:
    document, segments = load_segments(source, unit, include)
    if len(segments) == 1:
        hints = {"sentences": "", "sections": "; sections start at headings"}
        hint = hints.get(unit, "; try sentences as the segment")
        cause = f"the text is one segment, so it has no boundary to judge{hint}"
        raise build_source_error(document.name, cause)
    has_sections = unit == "sections" and (
        isinstance(source, str) or not isinstance(source, Sequence)
    )
    paragraphs = split_document(document, "paragraphs") if has_sections else segments
    return _Input(index, document, segments, paragraphs)
