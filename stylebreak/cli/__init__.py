"""The `stylebreak` command."""

import io
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

_COMMANDS = ("analyze", "verify", "predict", "train", "evaluate", "compare", "models")
logger = logging.getLogger("stylebreak")


class _MessageHandler(logging.Handler):
    """Prints every message as plain text, and each line of an error after the program's name."""

    def format(self, record: logging.LogRecord) -> str:
        from stylebreak.errors import escape_control_characters

        prefix = "stylebreak: " if record.levelno >= logging.ERROR else ""
        lines = escape_control_characters(record.getMessage()).split("\n")
        return "\n".join(prefix + line for line in lines)

    def emit(self, record: logging.LogRecord) -> None:
        # Not a StreamHandler: a progress bar replaces sys.stderr, to print messages above itself.
        print(self.format(record), file=sys.stderr, flush=True)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command.

    Args:
        arguments: The command line without the program's name. By default, that of the process.

    Returns:
        The exit code: 1 after an error, 2 for an invalid command line, and 130 after Ctrl-C.
    """
    try:
        return _run_command(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return 130


def _run_command(arguments: Sequence[str]) -> int:
    # Imported here, so that Ctrl-C during the imports prints no traceback.
    from cyclopts import App, CycloptsError, Parameter

    from stylebreak.errors import StylebreakError, describe_error

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # documents run in parallel already
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")  # a kernel for each shape
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack the document's script
    logger.handlers, logger.propagate = [_MessageHandler()], False
    logger.setLevel(logging.INFO)
    app = App(
        name="stylebreak",
        help="Find where the author changes inside a document.",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    # A run imports only its command. The top-level help needs the docstrings of all.
    for name in [name for name in arguments[:1] if name in _COMMANDS] or _COMMANDS:
        app.command(pkgutil.resolve_name(f"stylebreak.cli.{name}:{name}"), name=name)
    try:
        return app(arguments, print_error=False, exit_on_error=False) or 0
    except (CycloptsError, StylebreakError, OSError, MemoryError) as error:
        logger.error(str(error) if isinstance(error, StylebreakError) else describe_error(error))
        return 2 if isinstance(error, CycloptsError) else 1
