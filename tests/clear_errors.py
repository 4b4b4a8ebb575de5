"""Tells an error that the library meant to raise from an accident."""

import re
import traceback
from contextlib import contextmanager
from pathlib import Path

import mixdist

# A call into the extension, whose errors have no Python frame of their own.
INTO_THE_CORE = re.compile(r"core\b|\bjob\b")


def is_intended(error):
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    path = Path(frame.f_code.co_filename)
    if Path(mixdist.__file__).parent not in path.parents:
        return False
    lines = path.read_text("utf-8").splitlines()[line - 1 :]
    depth, statement = 0, ""
    while not statement or depth > 0:
        statement += lines.pop(0)
        depth = statement.count("(") - statement.count(")")
    from_the_core = type(error) not in (TypeError, KeyError) and INTO_THE_CORE.search(statement)
    return bool(statement.lstrip().startswith("raise") or from_the_core)


@contextmanager
def clear_errors_only():
    try:
        yield
    except (ValueError, TypeError, KeyError, MemoryError) as error:
        if not is_intended(error):
            raise
