"""The training data of any command that fits a model."""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from gainwood.cli.command import Option
from gainwood.cli.console import note
from gainwood.cli.options import DataFile
from gainwood.data import Table, Target, as_table, as_target, as_weights, read_table
from gainwood.data.cells import Cells, Floats
from gainwood.data.files import naming
from gainwood.errors import GainwoodError
from gainwood.model.text import counted

IDENTIFIER_ROWS = 10  # with fewer, a level for every row may be chance
FEW_VALUES = 10  # a target of more whole numbers than this is a quantity


class Training(NamedTuple):
    table: Table
    target: Target
    weights: Floats | None
    guessed_classes: bool  # the target holds numbers, and nobody said that they are classes


def _column(text: str, *flags: str) -> Any:
    return Option(*flags, help=text, metavar="COLUMN", panel="Columns")


@dataclass(frozen=True)
class TrainingFile:
    data: DataFile
    target: Annotated[str, _column("The column to predict.", "--target", "-t")]
    categorical: Annotated[
        list[str] | None, _column("Read this column as a category, even if it holds numbers. Repeatable.")
    ] = None
    ignore: Annotated[list[str] | None, _column("Leave this column out. Repeatable.")] = None
    weight: Annotated[str | None, _column("The column that says how many times each row counts.")] = None
    task: Annotated[
        str | None,
        Option(
            help="A numeric target is regression, unless it has only a few whole values.",
            metavar="classification|regression",
            panel="Columns",
        ),
    ] = None

    def read(self) -> Training:
        if self.task not in (None, "classification", "regression"):
            raise GainwoodError(f"--task must be classification or regression, not {self.task!r}")
        set_aside = [self.target] if self.weight is None else [self.target, self.weight]
        if self.target == self.weight:
            raise GainwoodError(f"column {self.target!r} cannot be both the target and the weight")
        for name in set_aside:
            if name in (self.ignore or ()):
                raise GainwoodError(f"column {name!r} is the target or the weight, so it cannot be ignored")
        table = read_table(self.data, categorical=self.categorical or (), ignore=self.ignore or ())
        with naming(self.data):
            labels = table[self.target]
            if len(table) == 0:
                raise GainwoodError("the file has a header but no rows")
            if len(table.schema.columns) == len(set_aside):
                raise GainwoodError(f"there is no column to predict {self.target!r} from")
            weights = None if self.weight is None else as_weights(table[self.weight], len(table))
            target = self._target(labels)
            guessed = self.task is None and labels.column.kind == "number" and target.column.has_levels
            return Training(as_table(table.drop(set_aside)), target, weights, guessed)

    def _target(self, cells: Cells) -> Target:
        numeric = cells.column.kind == "number"
        if self.task == "regression" or (self.task is None and numeric and not _look_like_classes(cells)):
            return as_target(cells, "regression")
        return as_target(cells.as_category() if numeric else cells, "classification")


def _look_like_classes(cells: Cells) -> bool:
    """Whole numbers, of which there are two, or a few that recur."""
    numbers = cells.floats()[cells.known()]
    distinct = np.unique(numbers)
    few = len(distinct) <= max(2, min(FEW_VALUES, len(numbers) // 2))
    return few and bool((np.isfinite(distinct) & (distinct == np.floor(distinct))).all())


def describe(training: Training) -> None:
    """Say how each column was typed, and which rows were left out."""
    table, target, weights, guessed_classes = training
    n_classes = len(target.column.levels)
    note(f"Read {counted(len(table), 'row', 'rows')}:")
    lines = [(column.name, _kind(table.cells(index))) for index, column in enumerate(table.schema.columns)]
    lines.append(
        (target.column.name, f"target, {counted(n_classes, 'class', 'classes') if n_classes else 'number'}")
    )
    width = min(30, max(len(name) for name, _ in lines))
    for name, kind in lines:
        note(f"  {name:{width}}  {kind}")
    if guessed_classes:
        note(
            f"note: {target.column.name!r} has only {counted(n_classes, 'whole value', 'whole values')},"
            " taken as classes; to predict it as a number, give --task regression"
        )
    unlabelled = np.isnan(target.values)
    if count := int(unlabelled.sum()):
        note(f"note: dropped {counted(count, 'row', 'rows')} with no {target.column.name!r}")
    if weights is not None and (count := int((weights[~unlabelled] == 0).sum())):
        note(f"note: dropped {counted(count, 'row', 'rows')} of weight 0")


def _kind(cells: Cells) -> str:
    column, n_known = cells.column, int(cells.known().sum())
    parts: list[str] = [column.kind]
    if column.has_levels:
        parts.append(counted(len(column.levels), "level", "levels"))
    if n_known < len(cells):
        parts.append(f"{len(cells) - n_known:,} missing")
    if len(column.levels) == n_known >= IDENTIFIER_ROWS:
        parts.append("different in every row: if it is an identifier, --ignore it")
    return ", ".join(parts)
