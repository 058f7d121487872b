"""New rows with their targets, as a fitted model reads them, and the class of interest."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.data import Column, Schema, Table, Target, as_target, as_weights, conform
from gainwood.data.cells import Cells
from gainwood.data.events import with_exposure
from gainwood.data.matching import Unseen, match_cells
from gainwood.data.pairing import warn_if_misaligned
from gainwood.data.table import quoted
from gainwood.data.target import target_cells, weights_of
from gainwood.errors import GainwoodError
from gainwood.learners.training.folds import group_codes
from gainwood.model.model import Model
from gainwood.model.predict.lazy import is_lazy
from gainwood.model.roles import Roles, column_named, weights_for
from gainwood.model.targets import TargetKind, kind_of
from gainwood.model.targets.tally import Positions


class HeldOut(NamedTuple):
    """Rows to test on, in the training schema. The target's first classes are those of training."""

    table: Table
    target: Target
    weights: Floats | None = None
    groups: Positions | None = None  # a code for each row; rows that share one err together

    def take(self, rows: Positions) -> "HeldOut":
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        target = self.target.take(rows)
        return self._replace(table=self.table.take(rows), target=target, weights=weights, groups=groups)

    def checked(self) -> "HeldOut":
        if len(self.table) != len(self.target):
            raise GainwoodError(
                f"the test table has {len(self.table):,} rows but {len(self.target):,} targets"
            )
        if self.groups is not None and len(self.groups) != len(self.table):
            raise GainwoodError(f"groups has {len(self.groups):,} values for {len(self.table):,} rows")
        if np.isinf(self.target.values).any():
            raise GainwoodError(f"the test table's {self.target.column.name!r} holds infinity")
        if not weights_of(self.target, self.weights).any():
            raise GainwoodError(f"no test row has a value of {self.target.column.name!r}")
        return self


def rows_for(model: Model, X: Any) -> Table:
    table = model.reader.read(X)
    if not len(table):
        raise GainwoodError("there are no rows")
    return table


def held_out_for(model: Model, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> HeldOut:
    table = rows_for(model, X)
    warn_if_misaligned(X, y=y, sample_weight=sample_weight, groups=groups)
    sample_weight = weights_for(model.roles, X, sample_weight)
    target = target_for(model.target_kind, X, y)
    weights = as_weights(sample_weight, len(table))
    return HeldOut(table, target, weights, _groups_for(X, model.roles.group, groups)).checked()


def _groups_for(X: Any, name: str | None, groups: Any = None) -> Positions | None:
    """Those given, or else the column of that name, if `X` has it."""
    if np.isscalar(groups):
        raise GainwoodError(f"groups needs a value for each row, such as a column of X, not {groups!r}")
    if groups is not None:
        return group_codes(target_cells(groups, "groups"))
    cells = None if name is None else column_named(X, name)
    return None if cells is None else group_codes(cells)


def weights_are_of(model: Model) -> object:
    """What the fit was told of its weights."""
    return model.settings.get("weights_are") if model.roles.weights_are == "auto" else model.roles.weights_are


def pair_for(schema: Schema, trained: Target, test: Any, group: str | None = None) -> HeldOut:
    X, y = as_pair(test)
    warn_if_misaligned(X, y=y)
    target = target_for(kind_of(trained.column, Roles().with_target(trained)), X, y)
    return HeldOut(conform(X, schema.inputs), target, groups=_groups_for(X, group)).checked()


def as_pair(test: Any) -> tuple[Any, Any]:
    """A rate's exposure may come third, and then joins `y`."""
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise GainwoodError("test must be a pair, (X, y), or for a rate (X, y, exposure)")
    return test[0], with_exposure(test[1], test[2] if len(test) == 3 else None)


def target_for(kind: TargetKind, X: Any, y: Any) -> Target:
    if (target := kind.read_target(X, y)) is not None:
        return target
    column = kind.column
    if (values := _two_texts(column, y)) is not None:
        return Target(column, values)
    labels = as_target(y, kind.task)
    return widened(column, *match_cells(Cells(labels.column, labels.values), column))


def _two_texts(column: Column, y: Any) -> Floats | None:
    """The positions, if each label is exactly one of two texts. Comparing is quicker than finding levels."""
    dtype = getattr(y, "dtype", None)
    if not isinstance(dtype, np.dtype) or dtype.kind not in "UO" or [*map(type, column.levels)] != [str, str]:
        return None
    if y.ndim != 1 or np.ma.isMaskedArray(y) or is_lazy(y):
        return None
    labels = np.asarray(y)
    try:
        is_second = labels == column.levels[1]
        return is_second.astype(np.float64) if (is_second | (labels == column.levels[0])).all() else None
    except (TypeError, ValueError):  # pandas' NA, say, is neither equal nor unequal
        return None


def widened(column: Column, values: Floats, unseen: Unseen) -> Target:
    """A test table's target. Classes that training lacked come last, so that their rows count as errors."""
    if not unseen:
        return Target(column, values)
    others = [*dict.fromkeys(unseen.values())]
    if np.isnan(values).all():
        raise GainwoodError(
            f"the model's classes are {quoted(column.levels)}, and {column.name!r} holds only"
            f" {quoted(others)}"
        )
    column = replace(column, levels=(*column.levels, *others))
    values = values.copy()
    values[list(unseen)] = [column.positions[label] for label in unseen.values()]
    return Target(column, values)


def training_answer(model: Model) -> Floats:
    """The training rows' class rates, or their mean, by their sample weights."""
    answers = model.answers
    width = max(len(model.target.levels), 1)
    if kept := model.training_record.get("answer"):
        return np.array(kept, float)
    if answers.trees:  # a model that keeps no record of its training rows
        roots = [model.target_kind.root_baseline(tree.figures) for tree in answers.trees]
        return np.asarray(np.mean(roots[:1] if answers.is_boosted else roots, axis=0))
    rules = answers.rule_sets[0].rules
    rates = np.zeros(width)
    rates[rules["label"]] = rules["vote"] / 1000 / rules["lift"]
    rates[rates == 0] = max(1 - rates.sum(), 0) / max((rates == 0).sum(), 1)
    return np.asarray(rates / rates.sum())


def named_positive(model: Model, positive: Any) -> Any:
    """The class that the caller names, or else the one that was named at the fit, if any."""
    return model.roles.positive if positive is None else positive


def positive_of(model: Model, positive: Any) -> int | None:
    """The position of the class of interest: by default, the rarest in training. None without classes."""
    return model.target_kind.find_positive(named_positive(model, positive), training_answer(model))


def positive_if_any(model: Model, positive: Any) -> int | None:
    """The same, but None among three or more classes unless one is named."""
    is_named = named_positive(model, positive) is not None
    return positive_of(model, positive) if is_named or len(model.target.levels) == 2 else None
