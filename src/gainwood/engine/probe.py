"""Asks the engine's own scoring about some rows, after the fit."""

import numpy as np

from gainwood.engine.crew import Crew
from gainwood.engine.job import Job, Rows
from gainwood.model.tree import Floats

MAX_CUTS = 400


class Probe:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._grower = job.grower(len(job.rows), exhaustive=True)

    def _root(self, n_rows: int) -> int:
        self._grower.draft.clear()
        node = self._grower.add_root(n_rows, 1)
        self._grower.take_open()
        return node

    def describe(self, rows: Rows, weights: Floats) -> tuple[Floats, float]:
        """Return the rows' weight in each class (or in all), and their impurity times their weight."""
        self._job.load_rows(self._grower, rows, weights)
        node = self._root(len(rows))
        arrays = self._grower.draft.arrays
        return arrays["sums"][node].copy(), float(arrays["nodes"]["impurity"][node])

    def gain_curve(self, rows: Rows, weights: Floats, feature: int) -> tuple[Floats, Floats]:
        """Return thresholds, evenly picked if they are many, and their gains on the rows with a value."""
        self._job.load(self._grower, rows, weights, Crew())
        node = self._root(len(rows))
        scorer = self._grower.scorer
        scorer.score_columns(self._grower.draft, node, 0, 0)
        values = np.sort(self._job.presort.values[rows, feature])
        cuts = np.flatnonzero(values[:-1] < values[1:]) + 1
        if len(cuts) > MAX_CUTS:
            cuts = cuts[np.linspace(0, len(cuts) - 1, MAX_CUTS).astype(int)]
        gains = np.array([scorer.gain_at(feature, cut) for cut in cuts.tolist()])
        return 0.5 * values[cuts - 1] + 0.5 * values[cuts], gains
