"""The options that say how an evaluation holds rows out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import click

from gainwood.cli.command import Option
from gainwood.cli.training import Training, TrainingFile
from gainwood.learners.folds import later_rows

PANEL = "Holding out"
USUAL_FOLDS, USUAL_PERIODS = 10, 5


@dataclass(frozen=True)
class Folding:
    folds: Annotated[
        int | None,
        Option(
            type=click.IntRange(2),
            metavar="N",
            help="How many folds; 10 by default, or 5 with --time.",
            panel=PANEL,
        ),
    ] = None
    group: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Keep rows with the same value, such as one customer's, in the same fold.",
            panel=PANEL,
        ),
    ] = None
    time: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help=(
                "Sort by this column, cut the later half of the rows into periods, and test each"
                " period on a model of the rows before it."
            ),
            panel=PANEL,
        ),
    ] = None
    test: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help=(
                "Train on all of DATA and test on this table, which needs the target and any --weight column."
            ),
            panel=PANEL,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.group is not None and self.time is not None:
            raise click.UsageError("--group cannot be used with --time")

    @property
    def makes_folds(self) -> bool:
        return (self.folds, self.group, self.time) != (None, None, None)

    def read(self, file: TrainingFile) -> Training:
        """The column that makes the folds is no input, unless it is kept."""
        return file.read(self.group or self.time)

    def plan(self, read: Training) -> dict[str, Any]:
        """Return `cv` and `groups`, as an evaluation takes them."""
        if self.time is not None and read.fold_column is not None:
            return {"cv": later_rows(read.fold_column, self.folds or USUAL_PERIODS), "groups": None}
        return {"cv": self.folds or USUAL_FOLDS, "groups": read.fold_column}
