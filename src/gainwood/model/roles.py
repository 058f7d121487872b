"""What a model remembers of how it was fitted: its special columns, and its class of interest."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gainwood.data import Column
from gainwood.data.cells import Cells
from gainwood.data.events import EventCounts, SurvivalTimes
from gainwood.data.schema import Level
from gainwood.data.sources import open_source
from gainwood.data.spellings import folded
from gainwood.data.target import Target, as_row_weights
from gainwood.errors import GainwoodError, advice, warn

WeightsAre = Literal["auto", "counts", "relative"]

UNNAMED_WEIGHT = "sample_weight"


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The special columns of the training table, and the class of interest. Prediction uses none of them.

    Attributes
    ----------
    weight : str or None
        The column of row weights; "sample_weight" if they had no column of their own.
    weights_are : "auto", "counts" or "relative"
        What was stated about the weights.
    group : str or None
        The column whose rows were kept together in the folds.
    time : str or None
        The column that ordered the folds.
    positive : class label or None
        The class of interest, if one was named; or the value of `event` that marks an event.
    exposure : str or None
        For a rate, the column of exposures; "exposure" if they had no column of their own.
    event : str or None
        For survival times, the column that tells an event from a censored time.
    """

    weight: str | None = None
    weights_are: WeightsAre = "auto"
    group: str | None = None
    time: str | None = None
    positive: Level | None = None
    exposure: str | None = None
    event: str | None = None

    @property
    def columns(self) -> list[str]:
        """The names of the special columns."""
        names = (self.weight, self.group, self.time, self.exposure, self.event)
        return [name for name in names if name is not None]

    def with_target(self, target: Target) -> "Roles":
        """The same, and the second column of a target that has two."""
        if isinstance(target, EventCounts):
            return replace(self, exposure=target.exposure_name)
        if isinstance(target, SurvivalTimes):
            return replace(self, event=target.event_name, positive=target.event_label)
        return self


def weight_name(sample_weight: Any, X: Any, target: Column) -> str | None:
    """The name under which a model remembers these weights.

    A series keeps its name through arithmetic, so `1 / X["age"]` is called "age" without being that column.
    Its name counts only if `X` has the same values under it.
    """
    if sample_weight is None or np.isscalar(sample_weight):
        return None
    is_cells = isinstance(sample_weight, Cells)
    name = sample_weight.column.name if is_cells else getattr(sample_weight, "name", None)
    if not isinstance(name, str) or not name or folded(name) == folded(target.name):
        return UNNAMED_WEIGHT
    own = column_named(X, name)
    if own is None:
        return name if is_cells else UNNAMED_WEIGHT
    is_same = not own.column.has_levels and np.array_equal(
        own.floats(), as_row_weights(sample_weight, len(own))
    )
    return name if is_same else UNNAMED_WEIGHT


def weights_for(roles: Roles, X: Any, sample_weight: Any = None) -> Any:
    """The weights of new rows: those given, or else the column of `X` that the fit was weighted by."""
    if sample_weight is not None or roles.weight is None:
        return sample_weight
    column = column_named(X, roles.weight)
    if column is None:
        warn_of_no_weights(roles.weight)
    return column


def warn_of_no_weights(name: str, rows: str = "these rows", takes_weights: bool = True) -> None:
    """`takes_weights` tells whether the function or command in use can be given them."""
    fitted = "with weights" if name == UNNAMED_WEIGHT else f"with the weights in {name!r}"
    way_out = f"add a column {name!r}"
    if takes_weights:
        way_out += advice(" or give sample_weight", " or name another with --weight")
    warn(f"the model was fitted {fitted}, but {rows} have none, so they are read unweighted; {way_out}")


def column_named(X: Any, name: str) -> Cells | None:
    """The column of that name or, failing that, the one that differs from it only in case or spacing."""
    source = open_source(X)
    names = source.names or ()
    places = [place for place, own in enumerate(names) if own == name]
    places = places or [place for place, own in enumerate(names) if folded(own) == folded(name)]
    if len(places) > 1:
        raise GainwoodError(f"{len(places)} columns are named {name!r}; give each its own name")
    return source.cells(places[0], name) if places else None
