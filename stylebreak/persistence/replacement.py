"""Writing a model into a directory that may exist, without touching the user's other files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stylebreak.errors import StylebreakError
from stylebreak.io.output import (
    create_temporary_directory,
    name_write_errors,
    remove_temporary_files,
)
from stylebreak.persistence.directory import MANIFEST, list_model_files, read_manifest

_STAGING_NAME = "new-model"


def require_model_output(output_directory: Path, overwrite: bool) -> None:
    """Check that a model may be written.

    Args:
        output_directory: Must be absent, empty, or hold a stylebreak model.
        overwrite: Whether a model that is there may be replaced.

    Raises:
        StylebreakError: If a model may not be written there.
    """
    if not output_directory.exists() or (
        output_directory.is_dir()
        and all(path.match(f".{_STAGING_NAME}.*.tmp") for path in output_directory.iterdir())
    ):
        return
    try:
        read_manifest(output_directory)
    except StylebreakError as error:
        raise StylebreakError(
            f"{output_directory}: exists and is not a model directory that stylebreak can read, "
            f"so it is never replaced ({error})"
        ) from error
    if not overwrite:
        raise StylebreakError(f"{output_directory}: holds a model; pass --overwrite to replace it")


@contextmanager
def replace_model(output_directory: Path, overwrite: bool) -> Iterator[Path]:
    """Replace the files that the model in a directory owns, and no others.

    Args:
        output_directory: See `require_model_output`.
        overwrite: See `require_model_output`.

    Yields:
        An empty directory. Its files become the model if the block succeeds.

    Raises:
        StylebreakError: If a model may not be written there, if a new file has the name of one
            that the old model does not own, or if a write fails.
    """
    require_model_output(output_directory, overwrite)
    exists = output_directory.exists()
    # An existing directory may be a mount point, so the new files are staged inside it.
    location = output_directory / _STAGING_NAME if exists else output_directory
    with name_write_errors(output_directory), create_temporary_directory(location) as staging:
        yield staging
        if exists:
            _move_model_files(staging, output_directory)
        else:
            staging.rename(output_directory)
    remove_temporary_files(output_directory, _STAGING_NAME)


def _move_model_files(staging: Path, output_directory: Path) -> None:
    has_model = (output_directory / MANIFEST).exists()
    old_names = list_model_files(output_directory) if has_model else set()
    new_names = set(os.listdir(staging))
    present_names = set(os.listdir(output_directory))
    if collisions := sorted((new_names & present_names) - old_names):
        raise StylebreakError(
            f"{output_directory / collisions[0]}: exists and is not part of the old model; move it"
        )
    # The manifest comes last: until then its checksums refuse a half-replaced model.
    for name in [*sorted(new_names - {MANIFEST}), MANIFEST]:
        (staging / name).replace(output_directory / name)
    for name in (old_names & present_names) - new_names:
        (output_directory / name).unlink()
