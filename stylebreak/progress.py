"""The progress interface of all long operations."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stylebreak.errors import escape_control_characters


@contextmanager
def track_progress(
    label: str, total: float | None, enabled: bool = True
) -> Iterator[Callable[[float], None]]:
    """Draw a progress bar, if stderr is a terminal.

    Args:
        label: The text before the bar.
        total: The amount of work, or None if it is unknown.
        enabled: False draws nothing.

    Yields:
        A function that takes the amount of work completed.
    """
    if not (enabled and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(escape_control_characters(label)), total=total)
        yield lambda completed: bar.update(task, completed=completed)
