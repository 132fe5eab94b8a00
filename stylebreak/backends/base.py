"""The interface of a backend, which runs a network's encoder and head."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from numpy.typing import NDArray

from stylebreak.features.inputs import Arrays, Inputs


class WindowLogits(NamedTuple):
    """Logits that the author differs."""

    boundaries: NDArray  # [segments - 1]
    pairs: NDArray  # [segments, segments]
    window: float
    """Anywhere in the window."""


class Backend(Protocol):
    worker_count: int | None
    """The number of concurrent calls; None for one per core."""
    batch_size: int
    """Windows per call."""

    def encode(self, encoder_inputs: Sequence[Arrays]) -> NDArray:
        """Return [embeddings, width]."""

    def classify(self, windows: Sequence[Inputs]) -> list[WindowLogits]:
        """Run the head on windows whose `embeddings` are set."""
