"""Reading and writing a model directory."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import safe_open
from tokenizers import Tokenizer

from stylebreak.config.manifest import FORMAT, Manifest
from stylebreak.errors import StylebreakError, describe_error
from stylebreak.features.inputs import Featurizer
from stylebreak.persistence.consistency import require_consistent_manifest
from stylebreak.persistence.migration import migrate_manifest, migrate_tensor_name

MANIFEST, TOKENIZER = "model.json", "tokenizer.json"
WEIGHTS, ENCODER_WEIGHTS = "weights.safetensors", "encoder.safetensors"
DECODER_WEIGHTS = "decoder.safetensors"
_WEIGHT_FILES = {WEIGHTS, ENCODER_WEIGHTS, DECODER_WEIGHTS}
GRAPHS = {"trunk": "trunk.onnx", "encoder": "encoder.onnx", "head": "head.onnx"}
ENCODER_FILES = (ENCODER_WEIGHTS, TOKENIZER, GRAPHS["trunk"], GRAPHS["encoder"])
CARD, CURVE_TABLE, CURVE_PLOT = "README.md", "curve.csv", "curve.png"
IDF = "features.idf"
ENCODER_AUTHORS = "data.encoder_authors"
"""The name of a tensor with a hash of each author that a style encoder was trained on."""


@dataclass(frozen=True)
class SavedModel:
    """A model directory's content, in memory."""

    manifest: Manifest
    files: Mapping[str, bytes]

    def load_weights(self) -> dict[str, NDArray]:
        """Return all stored tensors, under their current names."""
        weights: dict[str, NDArray] = {}
        for name in self.files.keys() & _WEIGHT_FILES:
            weights |= safetensors.numpy.load(self.files[name])
        if self.manifest.format < 3:
            return {migrate_tensor_name(name): tensor for name, tensor in weights.items()}
        return weights

    def load_tokenizer(self) -> Tokenizer | None:
        return Tokenizer.from_buffer(self.files[TOKENIZER]) if TOKENIZER in self.files else None

    def build_featurizer(self, weights: Mapping[str, NDArray]) -> Featurizer:
        idf = weights[IDF].astype("float32")
        return Featurizer(self.manifest.recipe, idf, self.load_tokenizer())

    def write(self, directory: Path) -> None:
        """Write the files and the manifest into an existing directory."""
        for name, content in self.files.items():
            if not (self.manifest.encoder_model and name in ENCODER_FILES):
                (directory / name).write_bytes(content)
        checksums = {name: zlib.crc32(content) for name, content in sorted(self.files.items())}
        manifest = self.manifest.model_copy(update={"checksums": checksums})
        (directory / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")


def build_mismatch_error(fields: str, cause: BaseException | str) -> StylebreakError:
    """Return the error for a contradiction that only shows when a backend loads or runs a model."""
    detail = cause if isinstance(cause, str) else describe_error(cause)[:200]
    return StylebreakError(f"{MANIFEST}: {fields} contradicts the stored network ({detail})")


def _build_damage_error(directory: Path, cause: str) -> StylebreakError:
    return StylebreakError(f"{directory}: damaged model directory ({cause})")


def _require_same_types(stored: Any, validated: Any, path: str = "") -> None:
    """Refuse what pydantic converts, such as `true` or "0.5" for a number, or 1 for a boolean."""
    if isinstance(stored, dict | list):
        for key in stored.keys() & validated if isinstance(stored, dict) else range(len(stored)):
            _require_same_types(stored[key], validated[key], f"{path}.{key}")
    elif type(stored) is not type(validated) and {type(stored), type(validated)} != {int, float}:
        raise ValueError(f"{path[1:]}: {stored!r} is not of type {type(validated).__name__}")


def read_manifest(directory: Path) -> Manifest:
    """Read and validate a directory's `model.json`, of any released format.

    Raises:
        StylebreakError: The file is missing, has an unknown format, or has an invalid field.
    """
    if not (directory / MANIFEST).is_file():
        raise StylebreakError(f"{directory}: not a model directory (it has no {MANIFEST})")
    try:
        fields = json.loads((directory / MANIFEST).read_bytes())
        if not isinstance(fields, dict) or "format" not in fields:
            raise ValueError("it is not an object with the field format")
        if (version := fields["format"]) not in range(1, FORMAT + 1):
            raise StylebreakError(
                f"{directory}: model format {version!r} is unknown to this version of "
                f"stylebreak, which reads formats 1 to {FORMAT}"
            )
        content = json.dumps(migrate_manifest(fields) if version < 3 else fields)
        manifest = Manifest.model_validate_json(content)
        _require_same_types(json.loads(content), manifest.model_dump(mode="json"))
        return manifest
    except (ValidationError, ValueError, RecursionError) as error:
        cause = describe_error(error, ("encoder", "head"))
        raise _build_damage_error(directory, f"{MANIFEST}: {cause}") from error


def _list_required_files(manifest: Manifest) -> list[str]:
    names = [WEIGHTS, *(GRAPHS[graph_name] for graph_name in manifest.graph_weights)]
    if manifest.encoder_config:
        names.append(TOKENIZER)
    if manifest.format >= 3:
        names.append(ENCODER_WEIGHTS)
        if manifest.recipe.training.false_positive_rate is not None:
            names.append(DECODER_WEIGHTS)
    return names


def _require_checksums(directory: Path, manifest: Manifest) -> None:
    """Refuse a manifest whose checksums are of other files than its other fields call for."""
    deciding_fields = {
        TOKENIZER: "encoder_config",
        ENCODER_WEIGHTS: "format",
        DECODER_WEIGHTS: "recipe.training.false_positive_rate",
        GRAPHS["trunk"]: "graph_weights",
    }
    for name in sorted(manifest.checksums.keys() ^ _list_required_files(manifest)):
        verb = "has" if name in manifest.checksums else "lacks"
        conflict = f", which contradicts {deciding_fields[name]}" if name in deciding_fields else ""
        raise _build_damage_error(directory, f"{MANIFEST}: checksums {verb} {name!r}{conflict}")


def list_model_files(directory: Path) -> set[str]:
    """Return the names of the files that belong to the model in `directory`."""
    manifest = read_manifest(directory)
    return {MANIFEST, CARD, CURVE_TABLE, CURVE_PLOT, *_list_required_files(manifest)}


def _find_file(directory: Path, manifest: Manifest, name: str) -> Path:
    from stylebreak.persistence.catalog import list_shipped_models

    if manifest.encoder_model and name in ENCODER_FILES:
        sibling = directory.resolve().with_name(manifest.encoder_model)
        owner = sibling if sibling.is_dir() else list_shipped_models().get(sibling.name, sibling)
        return owner / name
    return directory / name


def read_model(directory: Path) -> SavedModel:
    """Read a model directory of any released format.

    Raises:
        StylebreakError: The manifest is invalid or contradicts the stored tensors, or a file is
            missing or fails its checksum.
    """
    manifest, files = read_manifest(directory), {}
    shapes: dict[str, list[int]] = {}
    _require_checksums(directory, manifest)
    for name in _list_required_files(manifest):
        path = _find_file(directory, manifest, name)
        label = name if path.parent == directory else f"{path}, from encoder_model,"
        if not path.is_file():
            raise _build_damage_error(directory, f"{label} is missing")
        files[name] = path.read_bytes()
        if zlib.crc32(files[name]) != manifest.checksums[name]:
            cause = f"{label} does not match its checksum in {MANIFEST}"
            raise _build_damage_error(directory, cause)
        if name in _WEIGHT_FILES:
            with safe_open(path, "np") as tensors:
                shapes |= {key: tensors.get_slice(key).get_shape() for key in tensors.offset_keys()}
    if manifest.format < 3:
        shapes = {migrate_tensor_name(name): shape for name, shape in shapes.items()}
    try:
        require_consistent_manifest(manifest, shapes)
    except ValueError as error:
        raise _build_damage_error(directory, f"{MANIFEST}: {error}") from error
    return SavedModel(manifest, files)
