"""The meaning of word processors' built-in style names, which are the same in every locale."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from stylebreak.io.readers.builder import Style

T = TypeVar("T")
Properties = dict[str, Any]
"""Values for some of the fields of a Style."""

_PROPERTIES_BY_NAME: dict[str, Properties] = {
    r"(?:toc|contents|index) ?(?:\d|heading)|table of figures": {"kind": "contents"},
    r"heading ?\d*|(?:sub)?title|(?:bibliography|abstract) (?:heading|title)": {"kind": "headings"},
    r"author|date": {"kind": "title-page"},
    r"(?:intense |block ?)?quot(?:e|ations?)|block text|epigraph": {"kind": "quotations"},
    r"(?:image |table )?caption": {"kind": "captions"},
    r"(?:endnote )?bibliography(?: \d)?|references?": {"kind": "references"},
    r"(?:foot|end)note(?: text)?": {"kind": "footnotes"},
    r"(?:source )?code|macro text": {"kind": "code"},
    r"html preformatted|preformatted text": {"is_monospaced": True},
    r"list.*": {"is_list_item": True},
}
_MAX_INHERITANCE_DEPTH = 20


def get_named_properties(style_name: str) -> Properties:
    """Return the properties that a paragraph style's name implies."""
    for pattern, properties in _PROPERTIES_BY_NAME.items():
        if re.fullmatch(pattern, style_name.strip(), re.I):
            return dict(properties)
    return {}


def inherit_properties(
    styles: Mapping[T, tuple[T | None, Properties]],
) -> Callable[[Style, T], Style]:
    """Resolve style inheritance.

    Args:
        styles: For each style identifier, its parent's identifier and its own properties.

    Returns:
        A function that applies the identified style, if it exists, to a Style.
    """
    resolved: dict[T, Properties] = {}

    def apply_style(style: Style, identifier: T) -> Style:
        if identifier not in resolved:
            properties: Properties = {}
            ancestor: T | None = identifier
            for _ in range(_MAX_INHERITANCE_DEPTH):
                if ancestor is None or ancestor not in styles:
                    break
                ancestor, own_properties = styles[ancestor]
                properties = own_properties | properties
            resolved[identifier] = properties
        return style._replace(**resolved[identifier]) if resolved[identifier] else style

    return apply_style


def parse_length(length: str, default_unit: str = "pt") -> float:
    """Convert a length such as "1.25cm" to points. An invalid or relative length is 0."""
    points = {"pt": 1, "px": 0.75, "in": 72, "cm": 28.35, "mm": 2.835, "em": 12, "twip": 0.05}
    match = re.fullmatch(r"(-?(?:\d{1,6}(?:\.\d*)?|\.\d+))([a-z]*)", length.strip())
    return float(match[1]) * points.get(match[2] or default_unit, 0) if match else 0
