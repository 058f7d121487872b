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
    missing_first: bool = False
    level: int | None = None  # this level comes before all the others; -1 for missing values


class Views:
    """A number or an ordered column has a view, and if some are missing, another with those first.

    A category has one for each level against the rest, and one for its missing values.
    """

    def __init__(self, training_set: TrainingSet) -> None:
        self._values = training_set.presort.values
        presort = training_set.presort
        self.views: list[View] = []
        for feature, column in enumerate(training_set.schema.columns):
            values = self._values[training_set.row_weights > 0, feature]
            has_missing = bool(np.isnan(values).any())
            if column.kind != "category":
                self.views.append(View(feature))
                if has_missing:
                    self.views.append(View(feature, missing_first=True))
                continue
            levels = np.unique(values[~np.isnan(values)]).astype(int).tolist()
            if has_missing:
                levels.append(-1)
            elif len(levels) == 2:  # both would part the same rows
                levels.pop()
            self.views += [View(feature, level=level) for level in levels]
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
            elif view.missing_first:
                ranks[:] = np.where(ranks == MISSING_RANK, 0, ranks + 1)

    def words(self, rows: Rows) -> NDArray[np.int64]:
        return np.sort(self.ranks[:, rows].astype(np.int64) << 32 | rows, axis=1)

    def split(self, index: int, rank: int, rows: Rows) -> Split:
        """Return the test that sends these rows low where their rank in a view is at most `rank`."""
        view = self.views[index]
        if view.level is not None and view.level >= 0:
            return Split.at_level(view.feature, view.level)
        values = self._values[rows, view.feature]
        low = self.ranks[index, rows] <= rank
        known = ~np.isnan(values)
        if not (low & known).any() or not (~low & known).any():
            return Split.between(view.feature, np.inf, np.inf, 1)
        missing = STOP if known.all() else int(not view.missing_first)
        return Split.between(view.feature, values[low & known].max(), values[~low & known].min(), missing)
