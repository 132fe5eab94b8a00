"""What all schemas share."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

LEVELS = ("easy", "medium", "hard")
LEVEL_IDS: tuple[str | None, ...] = (None, *LEVELS)
"""The index of a level in a network's level embedding."""

Probability = Annotated[float, Field(ge=0, le=1)]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]
OpenFraction = Annotated[float, Field(gt=0, lt=1)]
NgramFamily = Literal[
    "char1", "char2", "char3", "char4", "char5", "char6", "word", "word2", "short", "long", "marks"
]
NgramFamilies = Annotated[tuple[NgramFamily, ...], Field(min_length=1)]


class Settings(BaseModel):
    """An immutable schema in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
