"""The template environment of all pages."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from stylebreak.report import error_rates, findings

COLOR_COUNT = 8
"""The number of `color-N` classes in `style.css`."""

_ENVIRONMENT = Environment(
    loader=PackageLoader("stylebreak.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals |= {"findings": findings, "error_rates": error_rates}
_ENVIRONMENT.filters |= {
    "probability": findings.format_probability,
    "count": findings.format_count,
    "excerpt": findings.extract_excerpt,
    "percent": lambda fraction: f"{100 * fraction:.3f}%",
    "thousands": "{:,}".format,
}


def render_template(name: str, **variables: Any) -> str:
    """Render a page. It has no script and makes no request."""
    return _ENVIRONMENT.get_template(name).render(variables)


def render_frame(page: str) -> str:
    """Wrap `page` for a notebook, whose styles it must not affect."""
    # A frame with no address of its own would resolve its links against the notebook's.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    frame = '<iframe sandbox width="100%" height="640" style="border:0" srcdoc="{}"></iframe>'
    return str(Markup(frame).format(page))
