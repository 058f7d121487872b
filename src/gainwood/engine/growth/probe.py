"""Asks the engine's own scoring about some rows, after the fit."""

from dataclasses import replace

import numpy as np

from gainwood.arrays import Floats
from gainwood.engine.growth.recording import scoring_at
from gainwood.engine.growth.task import GrowthTask, Rows
from gainwood.engine.params import UNLIMITED
from gainwood.engine.pool import WorkerPool
from gainwood.engine.trace import Scoring

MAX_CUTS = 400


class Probe:
    def __init__(self, task: GrowthTask) -> None:
        self._task = task = replace(task, params=replace(task.params, max_depth=UNLIMITED))
        self._grower = task.grower(len(task.rows), exhaustive=True)

    def scoring(self, rows: Rows, weights: Floats, only: int | None = None) -> Scoring | None:
        """Return each column's best test on these rows, unless they are too few or too alike to be split."""
        grower = self._grower
        self._task.load(grower, rows, weights, WorkerPool())
        grower.growing.clear()
        node = grower.add_root(len(rows), 1)
        if not grower.take_open():
            return None
        grower.open_candidates(node)
        grower.splitter.score_columns(grower.growing, node, 0, grower.candidates.n_entered)
        grower.propose(node)
        return scoring_at(grower, node, len(rows), only)

    def _root(self, n_rows: int) -> int:
        self._grower.growing.clear()
        node = self._grower.add_root(n_rows, 1)
        self._grower.take_open()
        return node

    def describe(self, rows: Rows, weights: Floats) -> tuple[Floats, float]:
        """Return the rows' weight in each class (or in all), and their impurity times their weight."""
        self._task.load_rows(self._grower, rows, weights)
        node = self._root(len(rows))
        arrays = self._grower.growing.arrays
        return arrays["sums"][node].copy(), float(arrays["nodes"]["impurity"][node])

    def gain_curve(
        self, rows: Rows, weights: Floats, feature: int, best: float | None, missing_go_to: int
    ) -> tuple[Floats, Floats]:
        """Return midpoints and their gains. Of many, some are picked evenly, and always the cut of `best`.

        `missing_go_to` is the branch in which the learner scored rows without a value; negative for none.
        """
        cells = self._task.presort.values[rows, feature]
        values = np.sort(cells)
        cuts = np.flatnonzero(values[:-1] < values[1:]) + 1
        if len(cuts) > MAX_CUTS:
            cuts = cuts[np.linspace(0, len(cuts) - 1, MAX_CUTS - 1).astype(int)]
            if best is not None:
                cuts = np.union1d(cuts, values.searchsorted([best], "right"))
        if missing_go_to >= 0 and np.isnan(values[-1]):
            whole = self.describe(rows, weights)[1]
            after = (
                self._impurity_after(rows, weights, cells, values[cut - 1], missing_go_to) for cut in cuts
            )
            gains = [max(whole - impurity, 0) for impurity in after]
        else:
            self._task.load(self._grower, rows, weights, WorkerPool())
            splitter = self._grower.splitter
            splitter.open_column(self._grower.growing, self._root(len(rows)), feature)
            gains = [splitter.gain_at(feature, cut) for cut in cuts.tolist()]
        return 0.5 * values[cuts - 1] + 0.5 * values[cuts], np.array(gains)

    def _impurity_after(
        self, rows: Rows, weights: Floats, cells: Floats, last_low: float, missing_go_to: int
    ) -> float:
        """Missing values keep any branch of their own, and otherwise join the better side."""
        low = cells <= last_low
        high = cells > last_low
        missing = np.isnan(cells)
        ways = [(low, high, missing)] if missing_go_to > 1 else [(low | missing, high), (low, high | missing)]
        return min(sum(self.describe(rows[side], weights[side])[1] for side in way) for way in ways)
