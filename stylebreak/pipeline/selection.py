"""Selecting the model and the level for a directory of problems."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from numpy.typing import NDArray

from stylebreak.config.manifest import ANY_LEVEL, Manifest
from stylebreak.pipeline.profile import measure_distance

SAMPLE_SIZE = 128
"""The number of documents that are compared with the profiles."""
_MIN_DOCUMENTS = 12
"""From this many documents on, their average traits are evidence by themselves."""


class Selection(NamedTuple):
    model: str
    level: str | None
    reason: str
    nearest_model: str | None = None
    """The model with the nearest profile, whether or not it is within the limit."""


def compute_distance_limit(document_count: int, has_level: bool) -> float:
    """Compute the largest distance from a profile that counts as evidence for its model.

    Sampling noise adds about 0.4 / document_count to a benchmark's distance from its own profile.
    A few ordinary documents often come that close too, so the limit allows for the noise only if
    there is other evidence: enough documents, or a benchmark's directory layout.

    Args:
        document_count: The number of documents compared.
        has_level: Whether their directory is named for a level.

    Returns:
        The limit, in the unit of `measure_distance`.
    """
    if has_level:
        return 0.25 + 0.5 / max(document_count, 3)
    return 0.15 + (0.7 / document_count if document_count >= _MIN_DOCUMENTS else 0)


def select_model(
    candidates: Mapping[str, Manifest], default: str, traits: NDArray, level: str | None
) -> Selection:
    """Select the model whose training text the documents resemble.

    Args:
        candidates: Manifests by model name. One without profiles is selected only as `default`.
        default: The model for text that resembles no profile.
        traits: [documents, traits], from `measure_traits`.
        level: The level that the directory's path names. If None, the text may suggest one.

    Returns:
        The model's name, the level, and the reason as a phrase for the user.
    """
    distances = [
        (measure_distance(profile, traits), profile_level, name)
        for name, manifest in candidates.items()
        for profile_level, profile in manifest.profiles.items()
        if len(traits)
    ]
    if not distances:
        return Selection(default, level, "there is no text to compare")
    distance, nearest_level, name = min(distances)
    limit = compute_distance_limit(len(traits), has_level=level is not None)
    if distance > limit:
        figures = f"distance {distance:.2f} from {name}, limit {limit:.2f}"
        return Selection(default, level, f"the text is like no benchmark's ({figures})", name)
    reference = "training data"
    if level is None and nearest_level != ANY_LEVEL and len(traits) >= _MIN_DOCUMENTS:
        level, reference = nearest_level, f"{nearest_level} level"
    figures = f"distance {distance:.2f}, limit {limit:.2f}"
    return Selection(name, level, f"the text is like its {reference} ({figures})", name)


def apply_level_majority(selections: Sequence[Selection]) -> list[Selection]:
    """Give a level's directory its nearest model if most of the input's levels selected that model.

    One level can differ from a profile by more than the limit, as PAN 2026's easy level does from
    its simulation. The other levels of the same input are then the evidence.
    """
    votes = Counter(selection.model for selection in selections if selection.level)
    return [
        selection._replace(model=nearest, reason="most other levels are like its training data")
        if (nearest := selection.nearest_model)
        and nearest != selection.model
        and selection.level
        and 2 * votes[nearest] > votes.total()
        else selection
        for selection in selections
    ]
