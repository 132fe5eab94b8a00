"""From a prediction over paragraphs to one over sections."""

import numpy as np
from numpy.typing import NDArray

from stylebreak.pipeline.decoder import Passages, sigmoid
from stylebreak.pipeline.decoding import AuthorEvidence, Prediction

_SECTION_WEIGHT = 0.3
"""Alone, the comparison of whole sections marks most new subjects by the same author."""


def merge_sections(prediction: Prediction, starts: NDArray) -> Prediction:
    """Return the prediction for the boundaries between sections.

    The network reads paragraphs, because it would truncate a whole section. A section boundary
    takes the highest probability within one paragraph of it. With style embeddings, that logit is
    averaged with a comparison of the two whole sections, and bounded by the document's probability.

    Args:
        prediction: For the paragraphs, with evidence if the model gives any.
        starts: The index of the first paragraph of each section.
    """
    boundaries, evidence = starts[1:] - 1, prediction.evidence
    inner = np.append(prediction.probabilities, 0)
    inner[boundaries] = 0  # so that one section boundary does not raise the next
    nearby = np.maximum(inner[boundaries - 1], inner[boundaries + 1])
    probabilities = np.maximum(prediction.probabilities[boundaries], nearby)
    if evidence is None:
        return prediction._replace(probabilities=probabilities)
    vectors, lengths = (np.add.reduceat(a, starts) for a in (evidence.embeddings, evidence.lengths))
    if evidence.decoder:
        left, right = Passages(vectors[:-1], lengths[:-1]), Passages(vectors[1:], lengths[1:])
        local_logits = np.log(probabilities + 1e-9) - np.log(1 - probabilities + 1e-9)
        logits = _SECTION_WEIGHT * evidence.decoder.score_passages(left, right)
        logits += (1 - _SECTION_WEIGHT) * local_logits
        probabilities = np.minimum(sigmoid(logits), prediction.document_probability or 0)
    pairs = [
        (np.searchsorted(starts, indices, side="right") - 1, logits)
        for indices, logits in evidence.pairs
    ]
    evidence = AuthorEvidence(pairs, vectors, lengths, evidence.decoder)
    return Prediction(probabilities, prediction.document_probability, evidence)
