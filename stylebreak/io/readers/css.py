"""The part of CSS that converters use for indentation and hidden text: rules for one class."""

import re

from stylebreak.io.readers.elements import Attributes
from stylebreak.io.readers.styles import Properties, parse_length

_MAX_SHEET_LENGTH = 1_000_000
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--", re.S)
_CLASS_SELECTOR = re.compile(r"\w*\.[\w-]+")
_USED_PROPERTIES = frozenset({"margin-left", "text-indent", "display", "visibility"})


class StyleSheet:
    """Rules such as `p.quote { margin-left: 2em }`. Other selectors and at-rules are ignored."""

    def __init__(self) -> None:
        self._rules: dict[str, dict[str, str]] = {}

    def add_rules(self, css: str) -> None:
        """Add the rules in `css`, which override earlier ones."""
        depth = 0
        for rule in _COMMENT.sub("", css[:_MAX_SHEET_LENGTH]).split("}"):
            selectors, *bodies = rule.split("{")
            if depth == 0 and len(bodies) == 1:
                declarations = _parse_declarations(bodies[0])
                for selector in map(str.strip, selectors.rpartition(";")[2].split(",")):
                    if _CLASS_SELECTOR.fullmatch(selector):
                        self._rules.setdefault(selector, {}).update(declarations)
            depth = max(depth + len(bodies) - 1, 0)

    def get_properties(self, tag: str, attributes: Attributes) -> Properties:
        """Return the Style fields that an element's classes and attributes set."""
        declarations: dict[str, str] = {}
        for name in attributes.get("class", "").split():
            declarations |= self._rules.get(f".{name}", {}) | self._rules.get(f"{tag}.{name}", {})
        declarations |= _parse_declarations(attributes.get("style", ""))
        properties: Properties = {}
        is_hidden = declarations.get("display") == "none" or "hidden" in attributes
        if is_hidden or declarations.get("visibility") == "hidden":
            properties["aside"] = "hidden-text"
        if tag == "p" and "margin-left" in declarations:
            hanging = min(parse_length(declarations.get("text-indent", "")), 0)
            properties["indent"] = parse_length(declarations["margin-left"]) + hanging
        return properties


def _parse_declarations(css: str) -> dict[str, str]:
    declarations = {}
    for declaration in css.lower().replace("!important", "").split(";"):
        name, _, value = map(str.strip, declaration.partition(":"))
        if name == "margin" and (sides := value.split()):
            declarations["margin-left"] = sides[3] if len(sides) > 3 else sides[len(sides) > 1]
        elif name in _USED_PROPERTIES:
            declarations[name] = value
    return declarations
