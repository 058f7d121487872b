"""The options of every command that reads a table."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from gainwood.cli.command import Option
from gainwood.data import Schema, Table
from gainwood.io.files import read_whole
from gainwood.io.reading import CHOICES, Reading


def _option(text: str, metavar: str) -> Any:
    return Option(help=text, panel="Reading the file", metavar=metavar)


def _choice(text: str, name: str) -> Any:
    return Option(help=text, panel="Reading the file", type=click.Choice(CHOICES[name]))


@dataclass(frozen=True)
class FileOptions:
    sheet: Annotated[str | None, _option("Which sheet to read, if several have data.", "NAME")] = None
    encoding: Annotated[
        str, _option("The text encoding, such as cp1252 or utf-16; utf-8 by default.", "NAME")
    ] = "utf-8"
    separator: Annotated[
        str | None, _option("The character that separates cells; \\t for a tab.", "CHARACTER")
    ] = None
    header_line: Annotated[
        int | None,
        _option(
            "The line with the column names, counting from 1. With 0 there is none, and the"
            " names are column_1, column_2 and so on.",
            "N",
        ),
    ] = None
    skip_rows: Annotated[int | None, _option("Skip this many rows under the header; 0 keeps all.", "N")] = (
        None
    )
    skip_footer: Annotated[int | None, _option("Skip this many rows at the end; 0 keeps all.", "N")] = None
    ragged: Annotated[
        str | None, _choice("Pad short rows with missing values, or skip rows of the wrong length.", "ragged")
    ] = None
    decimal: Annotated[
        str | None, _choice("The decimal mark. The other one separates thousands.", "decimal")
    ] = None
    date_order: Annotated[
        str | None, _choice("The order of day, month and year in a date such as 01/02/03.", "date_order")
    ] = None
    first_year: Annotated[
        int | None,
        _option(
            "The earliest year that a two-digit year can mean. Without it that is 1969, and 30"
            " to 68 are refused as ambiguous, as are months such as Jan-23.",
            "YEAR",
        ),
    ] = None
    na: Annotated[
        list[str] | None,
        _option("Also read this text as a missing value; -999 covers -999.0 too. Repeatable.", "TEXT"),
    ] = None
    not_na: Annotated[
        list[str] | None,
        _option(
            "Read this text as a real value, not a missing one, as in country=NA. Repeatable.", "COLUMN=TEXT"
        ),
    ] = None
    case: Annotated[
        str | None,
        _choice("Keep levels that differ only in case apart, or ignore case and merge them.", "case"),
    ] = None

    def reading(self, target: str | None = None) -> Reading:
        levels: dict[str, list[str]] = {}
        for entry in self.not_na or ():
            column, equals, text = entry.rpartition("=")
            if not equals:
                raise click.UsageError(f"--not-na takes COLUMN=TEXT, as in country={entry}")
            levels.setdefault(column, []).append(text)
        separator = "\t" if self.separator in ("\\t", "tab") else self.separator
        given: dict[str, Any] = asdict(self) | {"separator": separator, "na": self.na or (), "not_na": levels}
        return Reading(**given, sought=() if target is None else (target,))

    def read(self, path: Path, schema: Schema, unused: Collection[str] = ()) -> Table:
        """Read the columns that a model knows, except those that it does not use."""
        return read_whole(path, self.reading(), schema, unused=unused)
