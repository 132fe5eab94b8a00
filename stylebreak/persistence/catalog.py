"""The models that ship with stylebreak."""

from pathlib import Path

from stylebreak.errors import StylebreakError
from stylebreak.persistence.directory import MANIFEST

DEFAULT = "general"
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the models inside the package, a checkout beside it.
_MODELS = _PACKAGE / "model" if (_PACKAGE / "model").is_dir() else _PACKAGE.parent / "model"


def list_shipped_models() -> dict[str, Path]:
    """Return the directory of each shipped model, by name."""
    return {path.parent.name: path.parent for path in sorted(_MODELS.glob(f"[!.]*/{MANIFEST}"))}


def find_model(name: str | Path) -> Path:
    """Resolve a model's name to its directory.

    Args:
        name: A shipped model's name, or else a path. `./pan25` and a Path are always paths.

    Returns:
        The directory, which is not checked to hold a model.

    Raises:
        StylebreakError: If `name` is neither a shipped model nor a directory.
    """
    shipped = list_shipped_models()
    if isinstance(name, str) and name in shipped:
        return shipped[name]
    if not Path(name).is_dir():
        raise StylebreakError(f"no model {name}: give a directory or one of {', '.join(shipped)}")
    return Path(name)
