"""Saving a plot, in the style that all plots share."""

import io

from matplotlib.figure import Figure

from stylebreak.io.output import GENERATOR


def render(figure: Figure, file_format: str) -> bytes:
    """Style a figure and encode it, with the metadata by which `require_replaceable` knows it.

    Args:
        figure: The finished plot.
        file_format: png, svg or pdf.

    Returns:
        The content of the file.
    """
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    metadata = {"Software" if file_format == "png" else "Creator": GENERATOR}
    content = io.BytesIO()
    figure.savefig(content, format=file_format, dpi=110, metadata=metadata)
    return content.getvalue()
