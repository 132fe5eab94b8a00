"""Reading outputs, and interrupting a run at a known point."""

import json
from contextlib import contextmanager
from itertools import islice
from unittest.mock import patch

from stylebreak.batch.engine import LocalEngine


def read_output(path):
    """The solutions of a JSON Lines file as a list, or those of a directory by relative path."""
    if path.is_file():
        return [json.loads(line) for line in path.read_text().splitlines()]
    return {
        file.relative_to(path).as_posix(): json.loads(file.read_text())
        for file in path.rglob("solution-*.json")
    }


def press_ctrl_c():
    raise KeyboardInterrupt


@contextmanager
def interrupt_after(solution_count, action=press_ctrl_c):
    """Call `action` when a job has written `solution_count` solutions."""
    predict_solutions = LocalEngine.predict_solutions

    def predict_with_interruption(*arguments):
        solutions = predict_solutions(*arguments)
        yield from islice(solutions, solution_count)
        action()
        yield from solutions

    with patch.object(LocalEngine, "predict_solutions", predict_with_interruption):
        yield
