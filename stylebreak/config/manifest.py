"""The schema of `model.json`."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, model_validator

from stylebreak.config.base import LEVELS, Probability, Settings
from stylebreak.config.recipe import Recipe
from stylebreak.config.scores import Scores

FORMAT = 3
ANY_LEVEL = "any"
GraphName = Literal["trunk", "encoder", "head"]
_MAX_MAGNITUDE = 1000
"""A bound on logits and traits that no fitted value approaches."""


def _require_level(name: str) -> str:
    if name not in (*LEVELS, ANY_LEVEL):
        raise ValueError(f"the level must be one of {', '.join(LEVELS)} or {ANY_LEVEL}")
    return name


def _require_valid_scores(scores: Scores) -> Scores:
    for key, value in asdict(scores).items():
        is_count = key in ("documents", "boundaries")
        if value is not None and not (value >= 0 and (is_count or value <= 1)):
            raise ValueError(f"{key} is {value}, not {'a count' if is_count else 'from 0 to 1'}")
    if scores.f1_low > scores.f1_high:
        raise ValueError(f"f1_low is {scores.f1_low}, above f1_high of {scores.f1_high}")
    return scores


LevelName = Annotated[str, AfterValidator(_require_level)]
BoundedFloat = Annotated[float, Field(ge=-_MAX_MAGNITUDE, le=_MAX_MAGNITUDE)]
BoundedScale = Annotated[float, Field(ge=1 / _MAX_MAGNITUDE, le=_MAX_MAGNITUDE)]


class Provenance(Settings):
    """The run that produced the weights."""

    data: str
    documents: NonNegativeInt
    steps: NonNegativeInt
    minutes: NonNegativeFloat
    device: str
    started_from: str | None = None


class DocumentGate(Settings):
    """No boundary exceeds `boundary_logit` in a document whose logit is below the minimum.

    The minimum is `document_logit + size_slope * log(boundaries)`, so that single-author documents
    of all sizes are marked about equally often.
    """

    document_logit: float
    size_slope: float = 0
    boundary_logit: float


class Calibration(Settings):
    """An affine map of the boundary logits, and optional upper bounds on them."""

    scale: BoundedScale = 1
    shift: BoundedFloat = 0
    margin: BoundedFloat | None = None
    """If set, a boundary's logit is at most its window's logit less this margin."""
    gate: DocumentGate | None = None


class Profile(Settings):
    """The mean and standard deviation of each trait of the training documents."""

    mean: list[BoundedFloat]
    spread: list[BoundedScale]


class Manifest(Settings):
    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    """The version in which the directory's files are stored."""
    recipe: Recipe
    encoder_config: dict[str, Any]
    provenance: Provenance
    encoder_provenance: Provenance | None = None
    """Set if the encoder was trained in a run of its own."""
    thresholds: dict[LevelName, Probability]
    """By level, and for ANY_LEVEL."""
    calibrations: dict[LevelName, Calibration]
    """With the same keys as `thresholds`."""
    profiles: dict[LevelName, Profile] = {}
    """By level, and for ANY_LEVEL. Only benchmark models have them."""
    scores: dict[str, Annotated[Scores, AfterValidator(_require_valid_scores)]] = {}
    """On validation, by level or genre."""
    validation_data: str | None = None
    """The name of the data that `scores` were measured on."""
    leaks: dict[str, Probability] = {}
    """The fraction of validation segments that occur verbatim in train, by level."""
    graph_weights: dict[GraphName, list[str]]
    """The stored tensors that each graph refers to."""
    graph_aliases: dict[str, str] = {}
    """The current name of each input and tensor that a graph calls by an earlier name."""
    encoder_model: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")] | None = None
    """A sibling or shipped model that stores the encoder's files for this one."""
    checksums: dict[str, Annotated[int, Field(ge=0, lt=2**32)]] = {}
    """The CRC-32 of each file."""

    def get_known_level(self, level: str | None) -> str | None:
        """Return `level` if the model was trained on it, else None."""
        return level if level in LEVELS and level in self.thresholds else None

    def get_threshold(self, level: str | None = None) -> float:
        return self.thresholds[self.get_known_level(level) or ANY_LEVEL]

    def get_calibration(self, level: str | None = None) -> Calibration:
        return self.calibrations[self.get_known_level(level) or ANY_LEVEL]

    def get_tensor_name(self, graph_name: str, name: str) -> str:
        """Return the stored tensor that the graph `graph_name` refers to as `name`."""
        prefix = "head" if graph_name == "head" else "encoder"
        return f"{prefix}.{self.graph_aliases.get(name, name)}"

    @model_validator(mode="after")
    def _require_complete_tables(self) -> Self:
        if ANY_LEVEL not in self.thresholds:
            raise ValueError(f"thresholds lacks the key {ANY_LEVEL!r}")
        if set(self.calibrations) != set(self.thresholds):
            raise ValueError(f"calibrations must have the keys of thresholds: {[*self.thresholds]}")
        if not {"encoder", "head"} <= set(self.graph_weights):
            raise ValueError("graph_weights must have the keys 'encoder' and 'head'")
        if self.graph_aliases and self.format >= 3:
            raise ValueError(f"graph_aliases must be empty in format {self.format}")
        return self
