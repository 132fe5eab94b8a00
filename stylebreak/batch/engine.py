"""From segments to solutions, behind an interface that a Ray cluster can also implement."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any, NamedTuple, Protocol

from stylebreak.config.manifest import Manifest
from stylebreak.pipeline.clustering import assign_authors
from stylebreak.pipeline.model import Model

Solution = dict[str, Any]
"""The JSON object of a solution."""


class SolutionSettings(NamedTuple):
    """What a solution depends on, apart from the model and the text."""

    level: str | None
    threshold: float
    with_probabilities: bool
    with_authors: bool


class Engine(Protocol):
    """A loaded model, in this process or on Ray.

    Attributes:
        manifest: The model's.
        backend_name: What runs the network. Backends differ slightly in their probabilities.
    """

    manifest: Manifest
    backend_name: str

    def predict_solutions(
        self, documents: Iterable[Sequence[str]], settings: SolutionSettings
    ) -> Iterator[Solution]:
        """Yield the solution of each list of segments, in order."""


class LocalEngine:
    """See `Engine`. Runs `model` in this process."""

    def __init__(self, model: Model) -> None:
        self.manifest, self._model = model.manifest, model
        self.backend_name = type(model.predictor.backend).__name__

    def predict_solutions(
        self, documents: Iterable[Sequence[str]], settings: SolutionSettings
    ) -> Iterator[Solution]:
        to_predict, to_count = tee(documents)
        predictions = self._model.predict_documents(
            to_predict, settings.level, settings.with_authors
        )
        for prediction, segment_count in zip(predictions, map(len, to_count), strict=True):
            changes = (prediction.probabilities >= settings.threshold).astype(int).tolist()
            solution: Solution = {"changes": changes}
            if settings.with_probabilities:
                solution["probabilities"] = prediction.probabilities.tolist()
            if settings.with_authors:
                solution["multi-author"] = int(any(changes))
                authors = assign_authors(prediction, changes) if segment_count else []
                solution["paragraph-authors"] = [author + 1 for author in authors]
            yield solution
