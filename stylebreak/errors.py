"""The error that users are meant to see, and the text of messages."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TypeVar

from pydantic import ValidationError

T = TypeVar("T")
# C0 except tab and newline, DEL, C1, bidirectional overrides and isolates, and lone surrogates.
_CONTROL_CHARACTER = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_VALIDATION_ERRORS = 3


class StylebreakError(Exception):
    """Bad input, settings or files. The message names the cause."""


class TooLargeError(StylebreakError):
    """Input past a stated limit. It is raised where the file's name is not known."""


@contextmanager
def prefix_errors(name: object) -> Iterator[None]:
    """Put `name`, usually a path, before the message of a TooLargeError in the block."""
    try:
        yield
    except TooLargeError as error:
        raise StylebreakError(f"{name}: {error}") from error


@contextmanager
def require_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the import of a module that only an optional extra installs.

    Args:
        extra: The name of the extra in pyproject.toml.
        purpose: The command or option that needs it.

    Raises:
        StylebreakError: If a module is missing.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise StylebreakError(
            f"{purpose} needs {error.name}: run pip install '.[{extra}]' in a clone of stylebreak"
        ) from error


def collect_results(function: Callable[..., T], argument_tuples: Iterable[tuple]) -> list[T]:
    """Call a function with every tuple of arguments, even if some calls fail.

    Args:
        function: May raise StylebreakError.
        argument_tuples: The positional arguments of each call.

    Returns:
        The results, in order.

    Raises:
        StylebreakError: With a line for each call that failed.
    """
    results, messages = [], []
    for arguments in argument_tuples:
        try:
            results.append(function(*arguments))
        except StylebreakError as error:
            messages.append(str(error))
    if messages:
        raise StylebreakError("\n".join(messages))
    return results


def describe_error(error: BaseException, unions: Container[str] = ()) -> str:
    """Describe an exception in one line.

    Args:
        error: Any exception. A pydantic error is described by its first fields.
        unions: Fields that hold a tagged union. The tag that pydantic puts after them is omitted.

    Returns:
        The description.
    """
    if isinstance(error, ValidationError):
        messages = []
        for detail in error.errors()[:_MAX_VALIDATION_ERRORS]:
            keys = [key for parent, key in pairwise(["", *detail["loc"]]) if parent not in unions]
            messages.append(": ".join(filter(None, [".".join(map(str, keys)), detail["msg"]])))
        return "; ".join(messages)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return " ".join(str(error).split())


def escape_control_characters(text: str) -> str:
    r"""Make text safe to print on a terminal.

    Args:
        text: Any text, such as a file name or an excerpt of a document.

    Returns:
        The text with each control character but tab and newline spelled out, as in `\x1b`.
    """
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)
