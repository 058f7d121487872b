"""C5.0's settings, and the order of its stages."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.engine import params as engine
from gainwood.engine.growth.finishing import snap_thresholds
from gainwood.engine.pool import WorkerPool
from gainwood.learners import params
from gainwood.learners.base import GrowthSetup, Learned
from gainwood.learners.c50.boosting import Member, boost
from gainwood.learners.c50.candidates import ConditionBits
from gainwood.learners.c50.rule_sets import make_rules
from gainwood.learners.c50.softening import soften
from gainwood.learners.c50.sorted_rows import SortedRows
from gainwood.learners.c50.trial import Trial
from gainwood.learners.c50.usage import column_usage
from gainwood.learners.c50.winnowing import winnow
from gainwood.learners.training.training_set import TrainingSet
from gainwood.learners.training.weights import CaseLearner, as_counts
from gainwood.model.ensemble import Ensemble, Voting
from gainwood.model.findings import Findings
from gainwood.model.tree import Tree

COUNT_TOLERANCE = 1e-6  # in rows: a sum of weights this near a whole number has reached it
MIN_COST_FACTOR = 0.01  # by which a cheap class may scale `min_cases` down

POLICIES = engine.Policies(
    selector="ratio_above_floor",
    stopping=engine.FEW_CASES_OR_ERRORS,
    penalty=engine.CUT_OR_GAP_BITS,
    grouping=engine.MERGED_PAIRS,
    tie=1e-9,
    relative_slack=True,
    drops_light_rows=True,
    collapses_by_share=True,
    pools_light_branches=True,
    raises=engine.HEAVIEST_NEW_TEST,
)


@dataclass(frozen=True, kw_only=True)
class C50(CaseLearner):
    """The findings hold "usage" by column and, where they apply, "winnowed", "trials" and "stopped"."""

    name = "c50"
    title = "C5.0"

    confidence: float = params.CONFIDENCE.field
    group_levels: bool = params.GROUP_LEVELS.field
    global_pruning: bool = params.GLOBAL_PRUNING.field
    soft_thresholds: bool = params.SOFT_THRESHOLDS.field
    winnow: bool = params.WINNOW.field
    rules: bool = params.RULES.field
    trials: int = params.TRIALS.field
    early_stopping: bool = params.EARLY_STOPPING.field

    @property
    def makes_one_tree(self) -> bool:
        return self.trials == 1 and not self.rules

    def learn(self, training_set: TrainingSet, pool: WorkerPool) -> Learned:
        training_set = as_counts(training_set, self.weights_are)
        trial = self._first_trial(training_set)
        names = np.array(training_set.schema.names, object)
        findings = Findings()
        dropped = np.zeros(len(names), bool)
        winnowing = 1 / (1 + self.trials) if self.winnow else 0.0  # its share of the progress
        if self.winnow:
            with pool.stage(0.0, winnowing):
                dropped = winnow(trial, pool) & (np.arange(len(names)) != trial.task.params.first_split)
            trial = trial.without(dropped)
            findings["winnowed"] = names[dropped].tolist()
        with pool.stage(winnowing, 1.0):
            members, stopped = self._members(trial, ConditionBits(trial.task, int((~dropped).sum())), pool)
        if self.trials > 1:
            findings["trials"] = len(members)
            if stopped:
                findings["stopped"] = stopped
        usage = column_usage(members, trial, training_set.row_weights, pool)
        findings["usage"] = dict(zip(names, usage.tolist(), strict=True))
        if len(members) == 1:
            return Learned(members[0], findings)
        voting: Voting = "boosted" if training_set.costs is None else "boosted_costs"
        return Learned(Ensemble(tuple(members), voting), findings)  # type: ignore[arg-type]

    def growth_setup(self, training_set: TrainingSet) -> GrowthSetup:
        rows = as_counts(training_set, self.weights_are)
        task = self._first_trial(rows).task
        return GrowthSetup(rows, task, task.inverse_class_weight)

    def _members(
        self, first: Trial, bits_of: ConditionBits, pool: WorkerPool
    ) -> tuple[list[Member], str | None]:
        def build(trial: Trial) -> tuple[Tree, Member]:
            with pool.stage(0.0, 0.4 if self.rules else 0.8):
                growing = trial.grown(pool)
            tree = trial.pruned(growing, pool)
            snap_thresholds(first.task, tree)
            if not self.rules:
                return tree, soften(tree, trial.task, trial.costs) if self.soft_thresholds else tree
            rule_set = make_rules(tree, trial, bits_of, self.group_levels, pool)
            if trial is first:  # C5.0 only ever counts the values of the first tree's columns
                bits_of.free_thresholds = ~np.isin(np.arange(len(first.task.features)), tree.tests["feature"])
            return tree, rule_set

        return boost(first, build, self.trials, self.early_stopping, pool)

    def _first_trial(self, training_set: TrainingSet) -> Trial:
        factors = self._cost_factors(training_set)
        total = training_set.weighted_by(training_set.class_weights).sum()
        # Small problems keep to columns of average gain, as C4.5 does; large ones go by the ratio alone.
        large = min(1.0, max(0.0, (math.floor(total / training_set.n_classes + COUNT_TOLERANCE) - 500) / 500))
        settings = engine.GrowthParams(
            POLICIES,
            placement=engine.OVER_MIDPOINT,
            min_cases=self.min_cases * max(factors.min(), MIN_COST_FACTOR),
            average_part=1 - large,
            mdl_part=large,
            **self.common_params(training_set),
        )
        task = replace(
            training_set.task(self._features(training_set, total), settings, factors),
            inverse_class_weight=1 / factors,
        )
        return Trial(
            task,
            SortedRows(task.presort.values),
            training_set.costs,
            self.confidence,
            self.global_pruning,
            merges_levels=not self.rules,
        )

    def _cost_factors(self, training_set: TrainingSet) -> Floats:
        """What the costs make of each class's weight in growth; the factors average 1 over the rows.

        In boosting, growth takes their square root, since the vote applies the costs again. With the whole of
        them, later trials fit each costly row by itself, and many trials can do worse than a constant answer.
        """
        if training_set.n_classes != 2:
            return np.ones(training_set.n_classes)
        factors = training_set.cost_factors()
        if self.trials == 1 or training_set.costs is None:
            return factors
        totals = training_set.class_totals(training_set.weighted_by(training_set.class_weights))
        return np.asarray(np.sqrt(factors) / np.average(np.sqrt(factors), weights=totals))

    def _features(self, training_set: TrainingSet, total: float) -> Records:
        category = engine.GROUPED if self.group_levels else engine.MULTIWAY
        features = training_set.features(engine.THRESHOLD, engine.ORDERED_CUT, category)
        features["role"][training_set.presort.coded & (features["n_levels"] < 3)] = engine.MULTIWAY
        too_many = training_set.presort.coded & (features["n_levels"] + 1 >= 0.3 * total)
        if not self.group_levels and not too_many.all():
            features["role"][too_many] = engine.UNUSED
        return features
