"""The errors and warnings that gainwood raises about its input, in the words of the interface in use."""

import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

_PACKAGE = str(Path(__file__).parent)
_in_command = False  # not a context variable, since a command's other threads must see it too


class GainwoodError(ValueError):
    """The data, a setting or a model file cannot be used.

    It is a `ValueError`. The message is one line and names the cause.
    """


class GainwoodWarning(UserWarning):
    """The result is what you asked for, but probably not what you meant.

    The message says what to change. The command line prints it as a note.

    Notes
    -----
    Fitting and predicting warn in these cases:

    - The model is a single leaf. The message says whether no split has any gain, the limits or a monotonic
      constraint allow none, or held-out rows or pruning left none.
    - In an automatic tree, a few far targets hold most of the squared error. The message names the farthest.
    - A column looks like an identifier. That is text that differs in 90% of at least 30 rows, or distinct
      whole numbers under a name such as `id`, `customer_id` or `row`. The command line leaves such a column
      out.
    - A column that the model splits on has under 10 rows for each level beyond its first 20, so it can win a
      split by chance.
    - In C4.5, C5.0 or an automatic tree, whole-number weights average over 5 and `weights_are` is not given.
      They count as rows.
    - `min_cases` is under 1. It is a number of rows, not a fraction.
    - A column holds integers too large for float64 to tell apart.
    - A class in `costs` or `class_weight` is not among the rows.
    - A frame's text column holds only numbers. It is used as a category.
    - `X` and `y` have the same pandas index in different orders. Rows are paired by position.
    - A model with column names is given a bare array. Columns are matched by position.
    - Most values of a column that the model splits on were not seen in training. The message gives their
      number and the commonest.

    `read_table` also warns when it leaves out part of a file, such as a title or a total.
    """


def warn(message: str) -> None:
    """Give a GainwoodWarning that points at the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GainwoodWarning, stacklevel=level)


def advice(python: str, command: str) -> str:
    """The wording for a Python user, or that for the command line while a command runs."""
    return command if _in_command else python


def option(name: str, value: Any = None, flag: str = "") -> str:
    """A parameter, with any value, as the user would type it. Give the flag if it is not the name's own."""
    flag = flag or f"--{name.replace('_', '-')}"
    if value is None:
        return advice(name, flag)
    if isinstance(value, dict):
        words = [f"{column}={text}" for column, texts in value.items() for text in texts]
    else:
        words = value if isinstance(value, list) else [value]
    return advice(f"{name}={value!r}", " ".join(f"{flag} {shlex.quote(str(word))}" for word in words))


@contextmanager
def command_wording() -> Iterator[None]:
    global _in_command
    earlier, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = earlier
