"""Find where the author changes inside a document.

result = stylebreak.load().analyze(text)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stylebreak.api import Analyzer, Result, Screening, Verification, load
    from stylebreak.errors import StylebreakError
    from stylebreak.pipeline.result import Passage
    from stylebreak.segmentation.segments import Segment

__all__ = [
    "Analyzer",
    "Passage",
    "Result",
    "Screening",
    "Segment",
    "StylebreakError",
    "Verification",
    "load",
]
_SOURCE_MODULES = ("errors", "pipeline.result", "api")


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command loads only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (importlib.import_module(f"{__name__}.{source}") for source in _SOURCE_MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
