"""The orders of the rows that an optimal tree may cut."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gainwood.engine.growth.reopening import Split
from gainwood.engine.growth.task import Rows
from gainwood.engine.params import ENTRY_MASK, MISSING_RANK, RANK_SHIFT
from gainwood.engine.pool import WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.tree import STOP

MAX_CELLS = 1 << 25  # views times rows; the search keeps several 8-byte copies for each thread


@dataclass(frozen=True)
class View:
    feature: int
    gaps_first: bool = False
    level: int | None = None  # this level comes before all the others


class Views:
    """A number or an ordered column has a view, or two if it has gaps: with those last, and with them first.

    A category has one for each level against the rest, and one for its gaps.
    """

    def __init__(self, training_set: TrainingSet) -> None:
        self._values, presort = training_set.presort.values, training_set.presort
        self.views: list[View] = []
        for feature, column in enumerate(training_set.schema.columns):
            values = self._values[training_set.row_weights > 0, feature]
            has_missing = bool(np.isnan(values).any())
            if column.kind != "category":
                self.views += [View(feature), View(feature, True)][: 1 + has_missing]
                continue
            levels = np.unique(values[~np.isnan(values)]).astype(int).tolist()
            levels = levels[:1] if len(levels) == 2 and not has_missing else levels
            self.views += [View(feature, level=level) for level in levels + [-1] * has_missing]
        if len(self.views) * len(self._values) > MAX_CELLS:
            raise GainwoodError(
                f"an optimal tree on {len(self._values):,} rows and {len(self.views):,} columns and levels"
                f" is past the limit of {MAX_CELLS:,} for their product; use fewer, or a greedy tree"
            )
        presort.arranged(np.zeros(len(presort.coded), bool), WorkerPool())
        self.ranks = np.empty((len(self.views), len(self._values)), np.intc)
        for ranks, view in zip(self.ranks, self.views, strict=True):
            words = presort.words[view.feature]
            ranks[words & ENTRY_MASK] = words >> RANK_SHIFT
            if view.level is not None:
                ranks[:] = ranks == MISSING_RANK if view.level < 0 else ranks != view.level
            elif view.gaps_first:
                ranks[:] = np.where(ranks == MISSING_RANK, 0, ranks + 1)

    def words(self, rows: Rows) -> NDArray[np.int64]:
        return np.sort(self.ranks[:, rows].astype(np.int64) << 32 | rows, axis=1)

    def split(self, index: int, rank: int, rows: Rows) -> Split:
        """Return the test that sends these rows low where their rank in a view is at most `rank`."""
        view = self.views[index]
        if view.level is not None and view.level >= 0:
            return Split.at_level(view.feature, view.level)
        values, low = self._values[rows, view.feature], self.ranks[index, rows] <= rank
        known = ~np.isnan(values)
        if not (low & known).any() or not (~low & known).any():
            return Split.between(view.feature, np.inf, np.inf, 1)
        missing = STOP if known.all() else int(not view.gaps_first)
        return Split.between(view.feature, values[low & known].max(), values[~low & known].min(), missing)
