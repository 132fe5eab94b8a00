"""The rules that separate running text from the rest, for every format.

Each rule sets the `kind` of the blocks that it recognises. An ambiguous block stays prose.
"""

from collections.abc import Sequence

from stylebreak.io.blocks import Block
from stylebreak.io.exclusion.displays import mark_captions, mark_code, mark_formulas, mark_symbols
from stylebreak.io.exclusion.quotations import mark_quotations
from stylebreak.io.exclusion.references import mark_footnotes, mark_references
from stylebreak.io.exclusion.structure import (
    mark_contents,
    mark_headings,
    mark_repeated_headings,
    mark_title_page,
)

OUT_OF_FLOW_KINDS = frozenset(
    "footnotes text-boxes hidden-text comments deletions front-matter page-headers line-numbers "
    "external-files".split()
)
"""Kinds that may occur anywhere, so that they are no evidence about their neighbours."""


def classify_blocks(blocks: Sequence[Block]) -> None:
    """Set the `kind` of each of `blocks` that is not running text. Their texts are stripped."""
    flow = [block for block in blocks if block.kind not in OUT_OF_FLOW_KINDS]
    for mark in (
        mark_contents,
        mark_repeated_headings,
        mark_references,
        mark_footnotes,
        mark_symbols,
        mark_code,
        mark_formulas,
        mark_captions,
        mark_title_page,
        mark_quotations,
        mark_headings,
    ):
        mark(flow)
