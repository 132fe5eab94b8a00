"""Finding and reading recipes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from stylebreak.config.recipe import CardSettings, Recipe
from stylebreak.datasets.pan import contains_problems
from stylebreak.errors import StylebreakError, describe_error
from stylebreak.io.text import read_text
from stylebreak.persistence.directory import read_manifest

_BUILT_IN_DIRECTORY = Path(__file__).parent
_UNION_SECTIONS = ("encoder", "head")


def read_recipe(name: str) -> Recipe:
    """Read a recipe.

    Args:
        name: The name of a built-in recipe, or the path of a TOML file.

    Raises:
        StylebreakError: It does not exist, or has an invalid setting.
    """
    built_in = {path.stem: path for path in sorted(_BUILT_IN_DIRECTORY.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise StylebreakError(f"no recipe {name}: give a file or one of {', '.join(built_in)}")
    try:
        return Recipe.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        raise StylebreakError(f"{path}: {describe_error(error, _UNION_SECTIONS)}") from error


def choose_recipe(data: Path, start_from: Path | None) -> Recipe:
    """Return the default recipe, without its card, which describes other data.

    Args:
        data: The training data, whose layout selects the recipe.
        start_from: A model directory, whose recipe takes precedence.

    Raises:
        StylebreakError: `start_from` is not a valid model directory.
    """
    if start_from:
        recipe = read_manifest(start_from).recipe
    else:
        recipe = read_recipe("vectors" if contains_problems(data) else "general")
    return recipe.model_copy(update={"card": CardSettings()})


def parse_setting(assignment: str) -> tuple[str, Any]:
    """Return the key and value of `section.key=value`, where the value is TOML or a bare word."""
    key, _, value = assignment.partition("=")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def override_recipe(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """Return a recipe with some settings replaced.

    Args:
        recipe: The base.
        changes: New values, by keys such as `training.epochs`. A value of None is ignored.

    Raises:
        StylebreakError: A key is unknown, a value is invalid, or two settings conflict.
    """
    fields = recipe.model_dump()
    for section in _UNION_SECTIONS:  # another kind has other keys
        if changes.get(f"{section}.kind", fields[section]["kind"]) != fields[section]["kind"]:
            fields[section] = {}
    for key, value in changes.items():
        section, _, name = key.partition(".")
        if value is None:
            continue
        if key == "encoder.name" and fields["encoder"].get("source"):
            name = "source"  # the recipe takes its encoder from a model
        elif key == "encoder.name" and value != fields["encoder"].get("name"):
            fields["encoder"].pop("tokenizer", None)  # it belonged to the recipe's encoder
        fields[section] = {**(fields.get(section) or {}), name: value}
    try:
        return Recipe.model_validate(fields)
    except ValidationError as error:
        raise StylebreakError(f"bad setting: {describe_error(error, _UNION_SECTIONS)}") from error
