"""How much of the scored text a model could have memorised."""

from collections.abc import Container, Iterable, Sequence


def measure_leakage(documents: Iterable[Sequence[str]], seen: Container[str]) -> float:
    """Measure the overlap of scored text with training text.

    Args:
        documents: The scored documents, as lists of segments.
        seen: The segments of the training data.

    Returns:
        The fraction of the scored segments that occur verbatim in `seen`.
    """
    matches = [segment in seen for segments in documents for segment in segments]
    return sum(matches) / max(len(matches), 1)
