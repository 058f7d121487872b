"""The training data of any command that fits a model."""

import csv
import shlex
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, cast

import click
import numpy as np

from gainwood.cli.algorithms import Settings
from gainwood.cli.command import Option
from gainwood.cli.file_options import FileOptions
from gainwood.cli.options import DataFile
from gainwood.cli.overview import Overview, describe_overview
from gainwood.data import Table, Target, as_table, as_target, as_weights
from gainwood.data.cells import Cells, Floats
from gainwood.data.identifiers import is_identifier
from gainwood.data.table import Costs, find_column, folded, quoted
from gainwood.data.target import weights_of
from gainwood.errors import GainwoodError, warn
from gainwood.io.files import naming, read_whole
from gainwood.learners import Learner

FEW_VALUES = 10  # a target of more whole numbers than this is a quantity


class Training(NamedTuple):
    table: Table
    target: Target
    weights: Floats | None
    guessed_classes: bool  # the target holds numbers, and nobody said that they are classes
    weight_name: str | None
    costs: Costs | None  # those that come with the file
    fold_column: Cells | None = None  # the groups or the times that an evaluation holds rows out by

    def learner(self, settings: Settings) -> Learner:
        n_rows = np.count_nonzero(weights_of(self.target, self.weights))
        return cast(Learner, settings.learner(self.target.column, self.costs, int(n_rows)))


def _column(text: str, *flags: str) -> Any:
    return Option(*flags, help=text, metavar="COLUMN", panel="Columns")


@dataclass(frozen=True)
class TrainingFile:
    data: DataFile
    options: FileOptions
    target: Annotated[
        str | None,
        _column(
            "The column to predict; optional for ARFF and .names files, which declare it."
            " Column names may be typed in any case.",
            "--target",
            "-t",
        ),
    ] = None
    categorical: Annotated[
        list[str] | None, _column("Read this column as a category, even if it holds numbers. Repeatable.")
    ] = None
    numeric: Annotated[
        list[str] | None,
        _column("Read this column as numbers, even if they look like codes, such as 007. Repeatable."),
    ] = None
    ordered: Annotated[
        list[str] | None,
        Option(
            help=(
                "Give a category an order, as in size=low,mid,high. Without levels, it is sorted"
                " naturally, as in A1, A2, A10, B1. Repeatable."
            ),
            metavar="COLUMN[=LEVELS]",
            panel="Columns",
        ),
    ] = None
    ignore: Annotated[list[str] | None, _column("Leave this column out. Repeatable.")] = None
    keep: Annotated[
        list[str] | None,
        _column("Keep a column that would be left out because it looks like an identifier. Repeatable."),
    ] = None
    weight: Annotated[str | None, _column("The column of row weights.")] = None
    task: Annotated[
        str | None,
        Option(
            help=(
                "By default a numeric target means regression. Whole numbers are classes if there"
                " are two distinct values, or up to 10 with at least twice as many rows."
            ),
            metavar="classification|regression",
            panel="Columns",
        ),
    ] = None

    def check_target(self) -> None:
        from gainwood.io.formats import names_its_target  # --help should not wait for pyarrow

        if self.target is None and not names_its_target(self.data):
            raise click.UsageError("Missing option '--target' / '-t'.")

    def __post_init__(self) -> None:
        if self.task not in (None, "classification", "regression"):
            raise GainwoodError(f"--task must be classification or regression, not {self.task!r}")

    def read(self, fold_name: str | None = None) -> Training:
        """A column that makes an evaluation's folds is set aside, unless it is kept."""
        self.check_target()
        folds = [] if fold_name is None else [folded(fold_name)]
        ignored = [name for name in self.ignore or () if folded(name) not in folds]
        doubts: dict[str, GainwoodError] = {}
        table = read_whole(
            self.data,
            self.options.reading(self.target),
            None,
            self.categorical or (),
            ignored,
            self.numeric or (),
            self._orders(),
            doubts=doubts,
        )
        target_name, weight_name = self.roles(table.schema.names, table.target, table.weight)
        set_aside = [target_name] if weight_name is None else [target_name, weight_name]
        with naming(self.data):
            labels = table[target_name]
            if len(table) == 0:
                raise GainwoodError("the file has a header but no rows")
            by = None if fold_name is None else table[fold_name]
            if by and by.column.name not in set_aside and folds[0] not in map(folded, self.keep or ()):
                set_aside.append(by.column.name)
            check_inputs(len(table.schema.columns) - len(set_aside), target_name)
            left_out = self.identifiers(table, set_aside)
            for name in table.schema.names:
                if name in doubts and name not in left_out:
                    raise doubts[name]
            set_aside += left_out
            weights = None if weight_name is None else as_weights(table[weight_name], len(table))
            target = self._target(labels, declared=table.target is not None)
            guessed = self.task is None and labels.column.kind == "number" and target.column.has_levels
            inputs = as_table(replace(table, spelling=None).drop(set_aside))
            costs = table.costs if target_name == table.target and target.column.has_levels else None
            return Training(inputs, target, weights, guessed, weight_name, costs, by)

    def _orders(self) -> dict[str, list[str] | None]:
        """Levels are parted as in CSV, so one that holds a comma goes in double quotes."""
        entries = (entry.partition("=") for entry in self.ordered or ())
        return {name: next(csv.reader([levels])) if equals else None for name, equals, levels in entries}

    def identifiers(self, table: Table, set_aside: list[str]) -> list[str]:
        """Return the columns to leave out because they name the rows, and say so."""
        names = table.schema.names
        kept = {*set_aside, *(names[find_column(name, names)] for name in self.keep or ())}
        found = [
            column.name
            for column, values in zip(table.schema.columns, table.values.T, strict=True)
            if column.name not in kept and is_identifier(column, values)
        ]
        if len(found) + len(set_aside) == len(names):
            raise GainwoodError(
                f"there is nothing to learn from but {quoted(found)}, which looks like an identifier;"
                " to use it anyway, give --keep"
            )
        for name in found:
            warn(
                f"left out the column {name!r}, which looks like an identifier;"
                f" to use it, give --keep {shlex.quote(name)}"
            )
        return found

    def roles(
        self, names: list[str], own_target: str | None = None, own_weight: str | None = None
    ) -> tuple[str, str | None]:
        """Return the names of the target and of the weight: those given, or else the file's own."""
        target = own_target if self.target is None else self.target
        if target is None:
            raise click.UsageError(f"Missing option '--target': choose from {quoted(names)}")
        weight = self.weight or (own_weight if own_weight != target else None)
        present = {*names} - {*(self.ignore or ())}
        for name in {target, weight or target} - present:
            if folded(name) in map(folded, self.ignore or ()):
                raise GainwoodError(f"column {name!r} is the target or the weight, so it cannot be ignored")
        with naming(self.data):
            target, weight = names[find_column(target, names)], weight and names[find_column(weight, names)]
        if target == weight:
            raise GainwoodError(f"column {target!r} cannot be both the target and the weight")
        return target, weight

    def _target(self, cells: Cells, declared: bool) -> Target:
        numeric = cells.column.kind == "number"
        if self.task is None and numeric and (declared or not look_like_classes([few_values(cells)])):
            return as_target(cells, "regression")
        if self.task == "regression":
            return as_target(cells, "regression")
        return as_target(cells.as_category() if numeric else cells, "classification")


def check_inputs(n_inputs: int, target_name: str) -> None:
    if n_inputs == 0:
        raise GainwoodError(f"there is no column to predict {target_name!r} from")


def few_values(cells: Cells) -> tuple[Floats, int]:
    """Return enough of the distinct numbers to tell whether they are few, and the rows that have one."""
    numbers = cells.floats()[cells.known()]
    return np.unique(numbers)[: FEW_VALUES + 1], len(numbers)


def look_like_classes(parts: list[tuple[Floats, int]]) -> bool:
    """Whole numbers, of which there are two, or a few that recur. Each part is from `few_values`."""
    values, rows = zip(*parts, strict=True)
    distinct = np.unique(np.concatenate(values))
    few = len(distinct) <= max(2, min(FEW_VALUES, sum(rows) // 2))
    return few and bool((np.isfinite(distinct) & (distinct == np.floor(distinct))).all())


def describe(training: Training) -> None:
    table, target, weights, guessed_classes, weight_name, *_ = training
    unlabelled = np.isnan(target.values)
    describe_overview(
        Overview(
            len(table),
            [(column, int(table.cells(k).known().sum())) for k, column in enumerate(table.schema.columns)],
            target.column,
            weight_name,
            guessed_classes,
            int(unlabelled.sum()),
            0 if weights is None else int((weights[~unlabelled] == 0).sum()),
        )
    )
