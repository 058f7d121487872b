"""The `gainwood` command."""

import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

import click

from gainwood import __version__
from gainwood.cli.command import Sectioned, command
from gainwood.cli.output.console import emit, note, show_warning
from gainwood.errors import GainwoodError, GainwoodWarning, command_wording

COMMANDS = (
    "fit",
    "predict",
    "show",
    "explain",
    "evaluate",
    "validate",
    "stability",
    "leaves",
    "edit",
    "working",
    "report",
    "plot",
    "export",
)  # each is the function of that name in the module of that name


class _Commands(Sectioned, click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return command(getattr(import_module(f"gainwood.cli.commands.{cmd_name}"), cmd_name))


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110}
)
@click.version_option(__version__, message="gainwood %(version)s", help="Print the version.")
def app() -> None:
    """Learn a decision tree from a table, read it, and predict with it.

    Usage notes
    -----------
    A command's -h gives its usual options, and --help all. python -m gainwood is the same program. An option
    that sets a Python parameter takes the same values, with none for None.

    Output
    ------
    Results go to standard output. Notes, warnings, errors and the progress bar go to standard error. An
    output file is written completely or not at all, and never replaces an input.

    Exit status
    -----------
    0 on success, 1 for bad input, 2 for an unknown or malformed option, and 130 after Ctrl-C. An error is
    one line.
    """


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Make `kill` and a closed terminal unwind as Ctrl-C does, so that a half-written draft is removed."""
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [ending for ending in endings if is_main and signal.getsignal(ending) == signal.SIG_DFL]
    for ending in taken:
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for ending in taken:
            signal.signal(ending, signal.SIG_DFL)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        return app(arguments, prog_name="gainwood", standalone_mode=False, windows_expand_args=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        emit(error.format_message())
        return 2


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, with 1 for bad input, or with 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a level need not fit the terminal's encoding
    with warnings.catch_warnings(), _tidy_termination(), command_wording():
        warnings.simplefilter("default", GainwoodWarning)
        warnings.showwarning = show_warning
        try:
            sys.exit(_run(arguments))
        except click.UsageError as error:
            note(f"error: {error.format_message()}")
            sys.exit(2)
        except click.Abort:
            sys.exit(130)  # as a shell reports Ctrl-C
        except GainwoodError as error:
            note(f"error: {error}")
            sys.exit(1)
        except OSError as error:  # as when the help goes to a full disk
            sys.stdout = None  # or Python would try the same write again at exit
            if not isinstance(error, BrokenPipeError):
                note(f"error: {error}")
            sys.exit(1)
        except MemoryError:
            note("error: out of memory; try fewer rows or columns")
            sys.exit(1)
