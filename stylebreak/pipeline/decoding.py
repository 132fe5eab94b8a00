"""From a document's logits to the probabilities that users see."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylebreak.config.manifest import Calibration, DocumentGate
from stylebreak.pipeline.decoder import Decoder, sigmoid
from stylebreak.pipeline.predictor import DocumentLogits, PairLogits

_SLOPE_ABOVE_GATE, _SLOPE_BELOW_GATE = 8, 0.25


class AuthorEvidence(NamedTuple):
    """What passages are grouped by."""

    pairs: Sequence[PairLogits]
    embeddings: NDArray  # [segments, width]
    lengths: NDArray  # [segments]
    decoder: Decoder | None


class Prediction(NamedTuple):
    probabilities: NDArray
    """Of a change at each boundary."""
    document_probability: float | None = None
    """Of more than one author. Only a model with a decoder estimates it."""
    evidence: AuthorEvidence | None = None
    """None if it was not requested, or if the model compares only adjacent segments."""


def _apply_gate(logits: NDArray, document_logit: float, gate: DocumentGate) -> NDArray:
    """Bound the logits continuously, and by little more than is needed to keep them unmarked."""
    excess = document_logit - gate.document_logit - gate.size_slope * np.log(len(logits))
    bound = gate.boundary_logit + excess * (_SLOPE_ABOVE_GATE if excess > 0 else _SLOPE_BELOW_GATE)
    return np.minimum(logits, bound)


def decode_document(
    document: DocumentLogits, calibration: Calibration, decoder: Decoder | None
) -> Prediction:
    """Return calibrated probabilities, without the evidence on authors."""
    logits, document_logit = document.boundaries, None
    if decoder and len(logits):
        logits = decoder.revise_boundaries(document)
        document_logit = decoder.score_document(logits, document)
    logits = calibration.scale * logits + calibration.shift
    if calibration.margin is not None:
        logits = np.minimum(logits, document.windows - calibration.margin)
    if calibration.gate and document_logit is not None:
        logits = _apply_gate(logits, document_logit, calibration.gate)
    document_probability = None if document_logit is None else float(sigmoid(document_logit))
    return Prediction(sigmoid(logits), document_probability)
