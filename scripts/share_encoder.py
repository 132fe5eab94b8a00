"""Store an encoder once: make a model refer to a sibling that holds the same encoder files.

python scripts/share_encoder.py model/pan26 model/general
"""

from pathlib import Path

import cyclopts

from stylebreak.persistence.directory import ENCODER_FILES, SavedModel, read_model


def main(directory: Path, owner_directory: Path) -> None:
    saved, owner = read_model(directory), read_model(owner_directory)
    if directory.resolve().parent != owner_directory.resolve().parent:
        raise SystemExit(f"{owner_directory} is not a sibling of {directory}")
    if owner.manifest.encoder_model or directory.samefile(owner_directory):
        raise SystemExit(f"{owner_directory} must be another model that stores its own encoder")
    if any(saved.files.get(name) != owner.files.get(name) for name in ENCODER_FILES):
        raise SystemExit(f"{directory} and {owner_directory} have different encoders")
    manifest = saved.manifest.model_copy(update={"encoder_model": owner_directory.resolve().name})
    SavedModel(manifest, saved.files).write(directory)
    for name in ENCODER_FILES:
        (directory / name).unlink(missing_ok=True)


if __name__ == "__main__":
    cyclopts.run(main)
