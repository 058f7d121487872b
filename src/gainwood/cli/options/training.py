"""The training data of any command that fits a model."""

import csv
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import click
import numpy as np

from gainwood.analysis.inputs import Training
from gainwood.arrays import Floats
from gainwood.cli.command import Option
from gainwood.cli.options.algorithms import Settings, algorithms_for
from gainwood.cli.options.common import DataFile
from gainwood.cli.options.files import FileOptions
from gainwood.cli.options.identifying import group_identifiers, row_identifiers, warn_of_groups
from gainwood.cli.output.console import note
from gainwood.cli.output.overview import Overview, describe_overview
from gainwood.data import Table, Target, as_table, as_target, as_weights
from gainwood.data.cells import Cells
from gainwood.data.events import EventCounts, SurvivalTimes, survival_times, with_exposure
from gainwood.data.spellings import folded
from gainwood.data.table import Costs, find_column, quoted
from gainwood.data.target import weights_of
from gainwood.errors import GainwoodError
from gainwood.io.files import naming, read_whole
from gainwood.learners.forest import SURVIVAL_FOREST
from gainwood.learners.training.folds import FoldKeys
from gainwood.model.roles import Roles
from gainwood.model.targets.classes import rarest_class
from gainwood.model.text.conditions import class_text

FEW_VALUES = 10  # a target of more whole numbers than this is a quantity


class TrainingRows(NamedTuple):
    table: Table
    target: Target
    weights: Floats | None
    guessed_classes: bool  # the target holds numbers, and nobody said that they are classes
    weight_name: str | None
    costs: Costs | None  # those that come with the file
    keys: FoldKeys

    def with_positive(self, settings: Settings) -> Settings:
        """A monotonic constraint is on the class of interest, so settle which that is, and say so."""
        if not settings.needs_positive(self.target.column):
            return settings
        settings.learner(self.target.column)  # a mistake in the options should be all that is said
        known = ~np.isnan(self.target.values)
        weights = weights_of(self.target, self.weights)[known]
        totals = np.bincount(self.target.values[known].astype(np.intp), weights, 2)
        label = self.target.column.levels[rarest_class(totals / (totals.sum() or 1))]
        note(
            f"note: --increasing and --decreasing apply to the rate of {class_text(label)}, the rarer class;"
            " for the other, give --positive"
        )
        return replace(settings, positive=str(label))

    def training(self, settings: Settings, n_threads: int = 1) -> Training:
        """The learner that the settings ask for, with these rows."""
        n_rows = int(np.count_nonzero(weights_of(self.target, self.weights)))
        if isinstance(self.target, EventCounts | SurvivalTimes):
            able = algorithms_for(self.target.column, Roles().with_target(self.target))
            if settings.algorithm not in (None, *able):
                raise GainwoodError(
                    f"--algorithm {settings.algorithm} takes no --exposure or --event; use {', '.join(able)}"
                )
        if isinstance(self.target, SurvivalTimes):
            settings = replace(settings, positive=None)  # it named the event, which the target now holds
            if settings.algorithm == "forest" or "n_estimators" in settings.given:
                settings = replace(settings, given={**SURVIVAL_FOREST, **settings.given})
        learner = settings.learner(self.target.column, self.costs, n_rows)
        roles = settings.roles(self.target.column, self.weight_name)
        return Training(
            learner, self.table, self.target, self.weights, n_threads, settings.weights_are, self.keys, roles
        )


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
    exposure: Annotated[
        str | None,
        _column(
            "The target counts events in this exposure, such as policy years. The model predicts their rate."
        ),
    ] = None
    event: Annotated[
        str | None,
        _column(
            "The target is a survival time, and this column is true or 1 where it ends in the event, and"
            " not in censoring. If it has other values, name the event with --positive."
        ),
    ] = None
    group: Annotated[
        str | None,
        _column("Hold out together the rows with the same value, such as one customer's. It is no input."),
    ] = None
    time: Annotated[
        str | None,
        _column("Hold out the later rows by this column, and learn from those before them. It is no input."),
    ] = None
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
        if self.group is not None and self.time is not None:
            raise click.UsageError("--group cannot be used with --time")
        if self.exposure is not None and self.event is not None:
            raise click.UsageError("--exposure cannot be used with --event")
        if self.task == "classification" and (self.exposure or self.event):
            raise click.UsageError("--exposure and --event need a numeric target, not --task classification")

    def read(self, positive: str | None = None) -> TrainingRows:
        """A column that makes the folds is set aside, unless it is kept. `positive` may name the event."""
        self.check_target()
        key_name = self.group or self.time
        ignored = [name for name in self.ignore or () if key_name is None or folded(name) != folded(key_name)]
        refusals: dict[str, GainwoodError] = {}  # of spellings, which matter only if the column is used
        table = read_whole(
            self.data,
            self.options.reading(self.target),
            None,
            self.categorical or (),
            ignored,
            self.numeric or (),
            self._orders(),
            deferred=refusals,
        )
        target_name, weight_name = self.roles(table.schema.names, table.target, table.weight)
        with naming(self.data):
            labels = table[target_name]
            if len(table) == 0:
                raise GainwoodError("the file has a header but no rows")
            keys = FoldKeys(
                groups=None if self.group is None else table[self.group],
                times=None if self.time is None else table[self.time],
            )
            kept = self.kept(table.schema.names)
            second = self._second_column(table, target_name, weight_name)
            set_aside = {
                target_name,
                weight_name,
                None if second is None else second.column.name,
                *({*keys.roles().columns} - kept),
            }
            inputs = [name for name in table.schema.names if name not in set_aside]
            check_inputs(len(inputs), target_name)
            weights = None if weight_name is None else as_weights(table[weight_name], len(table))
            if target_name in refusals:
                raise refusals[target_name]
            target: Target
            if second is None:
                target = self._target(labels, declared=table.target is not None)
            elif self.event is None:
                target = with_exposure(labels, second)
            else:
                target = survival_times(as_target(labels, "regression"), second, positive)
            inputs, keys = _without_identifiers(table, inputs, kept, target, keys)
            for name in table.schema.names:
                if name in refusals and (name in inputs or name in set_aside):
                    raise refusals[name]

            guessed = self.task is None and labels.column.kind == "number" and target.has_classes
            dropped = [name for name in table.schema.names if name not in inputs]
            costs = table.costs if target_name == table.target and target.has_classes else None
            table = as_table(replace(table, spelling=None).drop(dropped))
            return TrainingRows(table, target, weights, guessed, weight_name, costs, keys)

    def _second_column(self, table: Table, target_name: str, weight_name: str | None) -> Cells | None:
        """The exposures or the events, if the target has either."""
        name = self.exposure or self.event
        if name is None:
            return None
        cells = table.cells(find_column(name, table.schema.names))
        if cells.column.name in (target_name, weight_name):
            role = "the exposure" if self.event is None else "the event"
            raise GainwoodError(f"column {name!r} cannot be both {role} and the target or the weight")
        return cells

    def kept(self, names: list[str]) -> set[str]:
        return {names[find_column(name, names)] for name in self.keep or ()}

    def _orders(self) -> dict[str, list[str] | None]:
        """Levels are parted as in CSV, so one that holds a comma goes in double quotes."""
        entries = (entry.partition("=") for entry in self.ordered or ())
        return {name: next(csv.reader([levels])) if equals else None for name, equals, levels in entries}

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
            target = names[find_column(target, names)]
            weight = weight and names[find_column(weight, names)]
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


def _without_identifiers(
    table: Table, inputs: list[str], kept: set[str], target: Target, keys: FoldKeys
) -> tuple[list[str], FoldKeys]:
    """A column that names groups makes the folds, unless the user has named one."""
    left_out = row_identifiers(table, inputs, kept, target)
    inputs = [name for name in inputs if name not in left_out]
    for name in group_identifiers(table, inputs, kept, target):
        makes_folds = keys.groups is None and keys.times is None
        if makes_folds:
            keys = FoldKeys(groups=table[name])
        warn_of_groups(name, makes_folds)
        inputs.remove(name)
    return inputs, keys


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


def describe(rows: TrainingRows) -> None:
    table, target, weights, guessed_classes, weight_name, *_ = rows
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
            Roles().with_target(target),
        )
    )
