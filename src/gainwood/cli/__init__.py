"""The `gainwood` command."""

import io
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

import click

import gainwood
from gainwood.cli.command import command
from gainwood.cli.console import emit, note, show_warning
from gainwood.errors import GainwoodError, GainwoodWarning

COMMANDS = (
    "fit",
    "predict",
    "show",
    "explain",
    "evaluate",
    "working",
    "report",
    "plot",
    "export",
)  # each is the function of that name in the module of that name


class _Commands(click.Group):
    """Imports only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return command(getattr(import_module(f"gainwood.cli.{cmd_name}"), cmd_name))


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110}
)
@click.version_option(gainwood.__version__, message="gainwood %(version)s", help="Print the version.")
def app() -> None:
    """Learn a decision tree from a table, read it, and predict with it."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, with 1 for bad input, or with 2 for bad usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a level need not fit the terminal's encoding
    with warnings.catch_warnings():
        warnings.simplefilter("default", GainwoodWarning)
        warnings.showwarning = show_warning
        try:
            sys.exit(app(arguments, prog_name="gainwood", standalone_mode=False) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            emit(error.format_message())
            sys.exit(2)
        except click.UsageError as error:
            note(f"error: {error.format_message()}")
            sys.exit(2)
        except click.Abort:
            sys.exit(130)  # as a shell reports Ctrl-C
        except GainwoodError as error:
            note(f"error: {error}")
            sys.exit(1)
        except MemoryError:
            note("error: out of memory; try fewer rows or columns")
            sys.exit(1)
