"""Results go to standard output or a file; notes and progress go to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from gainwood.errors import GainwoodError
from gainwood.io.paths import local_path

SECONDS_BEFORE_BAR = 0.5


def note(message: str) -> None:
    """One line, with any line break or terminal code from the user's data made visible."""
    if sys.stderr is None:
        return
    try:
        print("".join(char if char.isprintable() else repr(char)[1:-1] for char in message), file=sys.stderr)
    except OSError:
        sys.stderr = None  # the result matters more than the notes, so the work goes on


def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    note(f"note: {message}")


def emit(result: str | bytes) -> None:
    """Print a line of text, or write bytes as they are."""
    if sys.stdout is None:
        raise GainwoodError("cannot write to standard output: it is closed")
    try:
        if isinstance(result, str):
            print(result)
        else:
            rest = memoryview(result)
            while rest:  # when Python runs unbuffered, a write to a filling disk can be partial
                rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # Click ends quietly on this one
    except OSError as error:
        sys.stdout = None  # or Python would try the same write again at exit
        raise GainwoodError(f"cannot write to standard output: {error.strerror}") from None


def check_output(output: Path | None, *inputs: Path) -> None:
    """Refuse, before the work starts, an output that cannot be written or would replace an input."""
    from gainwood.io.formats import files_of  # --help should not wait for pyarrow

    files = (file for path in inputs for file in files_of(path))
    if output is None:
        return _check_redirection(files)
    try:
        if local_path(output).is_dir():
            raise GainwoodError(f"{output}: the output must be a file, not a folder")
        if not output.parent.is_dir():
            raise GainwoodError(f"{output}: there is no folder {str(output.parent)!r}")
        if output.is_file() and any(file.exists() and output.samefile(file) for file in files):
            raise GainwoodError(f"{output}: the output would replace an input; choose another name")
    except OSError as error:
        raise GainwoodError(f"{error.filename}: {error.strerror}") from None


def _check_redirection(files: Iterator[Path]) -> None:
    """After `>> data.csv`, predict would read its own output as more rows."""
    for file in files:
        with suppress(OSError):  # the reader reports a bad input, and a stream need not be a file
            if sys.stdout and file.is_file() and os.path.samestat(file.stat(), os.fstat(sys.stdout.fileno())):
                raise GainwoodError(f"{file}: standard output goes to this input; choose another name")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """A function that takes the fraction done, or None if there is no terminal to show it on.

    The bar appears, and Rich is imported, only once the work has proved to be long.
    """
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + SECONDS_BEFORE_BAR
    bar = None

    def report(fraction: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(label, total=1)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=fraction)

    with ExitStack() as stack:
        yield report
