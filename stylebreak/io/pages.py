"""Page numbers, running headers and line numbers, in PDFs and in paginated plain text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

PAGE_NUMBER = re.compile(
    r"\W{0,4}(?:(?:page|p\.|seite|página|pagina)\s*)?"
    r"(?:\d+(?:\s*(?:/|of|von|de|sur|di)\s*\d+)?|(?-i:[ivx]{1,6}))\W{0,4}",
    re.I,
)
_PAGE_REFERENCE = re.compile(r"(?:\. ?\. ?\. ?\.|……|\t)\s{0,9}(?:\d{1,4}|[ivx]{1,6})$")


def ends_in_page_reference(line: str) -> bool:
    """Whether `line` ends in a leader and a page number, as in a table of contents."""
    return not line.endswith(".") and bool(_PAGE_REFERENCE.search(line[-20:]))


def find_running_lines(pages: Sequence[Sequence[str]]) -> list[set[int]]:
    """Find page numbers and running headers and footers.

    Args:
        pages: The lines of each page, from top to bottom.

    Returns:
        For each page, the indices of those lines.
    """
    filled = [[index for index, line in enumerate(page) if line.strip()] for page in pages]
    running: list[set[int]] = [set() for _ in pages]
    # The outermost lines may change with the chapter. An inner line must recur on most pages.
    for depth, min_count in enumerate([min(len(pages) / 3, 4), 0.8 * len(pages)], 1):
        margins = [
            {
                index: re.sub(r"\d+", "0", " ".join(page[index].split()))
                for index in indices[:depth] + indices[-depth:]
            }
            for page, indices in zip(pages, filled, strict=True)
        ]
        page_counts = Counter(line for margin in margins for line in set(margin.values()))
        for page_index, margin in enumerate(margins):
            # A body line may also recur, but not at the margin of a nearby page.
            nearby = (
                margins[max(page_index - 2, 0) : page_index]
                + margins[page_index + 1 : page_index + 3]
            )
            nearby_lines = {line for other in nearby for line in other.values()}
            running[page_index].update(
                index
                for index, line in margin.items()
                if (page_counts[line] >= min_count and line in nearby_lines)
                or PAGE_NUMBER.fullmatch(line)
            )
    return running


def is_line_numbering(numbers: Sequence[int], line_count: int) -> bool:
    """Whether `numbers` rise by a constant step, and count most of `line_count` lines."""
    steps = Counter(second - first for first, second in pairwise(numbers))
    return (len(numbers) >= 3 or list(numbers) == [5, 10]) and any(
        steps[step] > 0.6 * steps.total() and 2 * step * len(numbers) > line_count
        for step in range(1, 11)
    )
