"""The `gainwood` command."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import gainwood
from gainwood.cli.console import note, show_warning
from gainwood.cli.fit import fit
from gainwood.cli.options import with_option_groups
from gainwood.cli.predict import predict
from gainwood.cli.show import show
from gainwood.errors import GainwoodError, GainwoodWarning

UsageError: Any = typer.BadParameter.__base__  # Typer does not export it

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _command in (fit, predict, show):
    app.command(no_args_is_help=True)(with_option_groups(_command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gainwood {gainwood.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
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
        except UsageError as error:
            if message := error.format_message():  # there is none after the help for a bare command
                note(f"error: {message}")
            sys.exit(2)
        except GainwoodError as error:
            note(f"error: {error}")
            sys.exit(1)
        except MemoryError:
            note("error: out of memory; try fewer rows or columns")
            sys.exit(1)
