"""The options that say how an evaluation holds rows out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import click

from gainwood.cli.command import Option
from gainwood.learners.training.folds import FoldKeys

PANEL = "Holding out"
USUAL_FOLDS = 10
USUAL_PERIODS = 5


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

    def n_folds(self, keys: FoldKeys) -> int:
        return self.folds or (USUAL_FOLDS if keys.times is None else USUAL_PERIODS)
