"""CART whose rows stay on a cluster. Only growth differs; its settings and its pruning are CART's own.

Each partition is surveyed, to agree on one schema and one set of bins. It is then binned, to a byte or two a
cell, and stays on its worker. For each level of the tree, workers count their rows by node, column and bin,
and the client picks the tests. Counts of over 32 MB come in batches. Every task is a pure function, so Dask
can spill it, or run it again if a worker dies.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gainwood.data import Table, Target
from gainwood.distributed.blocks import Binning, Layout
from gainwood.distributed.cluster import ClusterCounter
from gainwood.distributed.partitions import Rows
from gainwood.distributed.survey import ColumnSurvey, Survey
from gainwood.engine._growing_tree import GrowingTree
from gainwood.engine.columns.binning import ColumnBins, LevelBins, RangeBins, bin_offsets
from gainwood.engine.growth.from_counts import Counter, grow_counted, root_impurity
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import Progress, WorkerPool
from gainwood.errors import GainwoodError
from gainwood.learners import CART, params
from gainwood.learners.training.columns import with_step
from gainwood.learners.training.training_set import TrainingSet
from gainwood.model.model import Model

MAX_ROWS = (1 << 31) - 1  # rows are counted in 32 bits
NEED_THE_ROWS = (
    "max_features",
    "cp_rule",
    "missing",
    "leaf",
    "projection",
    "shrink",
)  # so they stay at default


@dataclass(frozen=True)
class _StandIn(TrainingSet):
    """A row for each class with its whole weight; in regression, the least and the greatest target."""

    n_counted: int = 0
    counter: Counter | None = None

    @property
    def n_rows(self) -> int:
        return self.n_counted


@dataclass(frozen=True, kw_only=True)
class DistributedCART(CART):
    """The findings hold "binned": the columns with more values than bins. Without any, the tree is exact."""

    max_bins: int = params.MAX_BINS.field

    def __post_init__(self) -> None:
        super().__post_init__()
        refused = [name for name in NEED_THE_ROWS if getattr(self, name) != params.PARAMS[name].default]
        if self.criterion == "absolute_error":
            refused.append("criterion")
        if refused:
            setting = params.PARAMS[refused[0]].given(getattr(self, refused[0]))
            raise GainwoodError(f"{setting} is not supported on a cluster")

    def fit_rows(self, client: Any, rows: Rows, survey: Survey, progress: Progress | None = None) -> Model:
        with WorkerPool(1, progress) as pool:
            training_set = self._stand_in(survey, pool)
            self.task(training_set)  # refuses bad settings before the rows are read again
            bins = [self._bins_of(each) for each in survey.columns]
            used_classes = training_set.row_weights > 0
            binning = Binning(
                training_set.schema,
                training_set.target,
                bins,
                rows.categorical,
                used_classes,
                survey.is_weighted,
            )
            layout = Layout(
                bin_offsets(bins), training_set.n_classes, survey.is_weighted, self.criterion == "poisson"
            )
            centre = survey.target_sum / training_set.row_weights.sum()
            with pool.stage(0.0, 0.3):
                training_set = replace(
                    training_set, counter=ClusterCounter(client, rows, binning, layout, centre)
                )
            with pool.stage(0.3, 1.0):
                learned = self.learn(training_set, pool)
        binned = [each.column.name for each in survey.columns if not each.sketch.thinned(self.max_bins).exact]
        return self.as_model(training_set, replace(learned, findings=learned.findings | {"binned": binned}))

    def _stand_in(self, survey: Survey, pool: WorkerPool) -> _StandIn:
        target = survey.target
        totals = np.array([survey.groups.get(label, (0, 0.0)) for label in target.levels or [None]], float)
        if totals[:, 0].sum() > MAX_ROWS:
            raise GainwoodError(f"the table has more than {MAX_ROWS:,} rows, which is the limit on a cluster")
        targets = np.arange(len(totals), dtype=float) if target.levels else np.array(survey.target_range)
        counts, weights = (totals if target.levels else np.vstack([totals, totals]) / 2).T
        sketched = ((each.column, each.sketch.values) for each in survey.columns)
        columns = tuple(with_step(column, values, np.ones(len(values), bool)) for column, values in sketched)
        table = Table(
            replace(survey.schema, columns=columns), np.full((len(targets), len(survey.columns)), np.nan)
        )
        # "balanced" evens out the classes' rows, so they are first given as the weights.
        by_rows = TrainingSet.of(table, Target(target, targets), counts, self.class_weight, self.costs, pool)
        used = by_rows.row_weights > 0
        stand_in = _StandIn(**vars(by_rows), n_counted=int(counts[used].sum()))
        return replace(stand_in, row_weights=weights * used)

    def _bins_of(self, survey: ColumnSurvey) -> ColumnBins:
        if survey.column.has_levels:
            return LevelBins(np.arange(len(survey.column.levels)))
        return RangeBins(survey.sketch.thinned(self.max_bins).values[:-1])

    def _growing(self, training_set: TrainingSet, task: GrowthTask, pool: WorkerPool) -> GrowingTree:
        return grow_counted(
            task, 1 / task.inverse_class_weight, _counter_of(training_set), pool, self.max_leaf_nodes
        )

    def _root_impurity(self, training_set: TrainingSet, task: GrowthTask) -> float:
        return root_impurity(task, _counter_of(training_set))


def _counter_of(training_set: TrainingSet) -> Counter:
    if not isinstance(training_set, _StandIn) or training_set.counter is None:
        raise GainwoodError("this needs the rows in memory: use CARTClassifier or CARTRegressor on a sample")
    return training_set.counter
