"""95% intervals for the rates and means of segments.

On new rows they are Wilson's and Student's. Training rows chose the segments, so they flatter them: the best
of K tests on pure noise parts its sides by about λ = √(2 ln K) standard errors. Each split on a leaf's path
therefore takes back part of that distance from the leaf's figure, and adds part of its square to the
variance. A split that parts its sides by much more than λ would have won on other rows too, and has little
bias. With one possible test, λ is 0 and the interval is the ordinary one.
"""

from typing import NamedTuple

import numpy as np

from gainwood.analysis.leaves.tally import Positions, Tally
from gainwood.arrays import Floats, Records
from gainwood.data.schema import Schema
from gainwood.model.end_statistics import path_totals, subtree_totals
from gainwood.model.rule_set import RuleSet
from gainwood.model.tree import Tree

Z_95 = 1.959963984540054

# These three are calibrated by benchmarks/leaf_intervals.py.
BIAS_SHARE = 0.65  # of λ, that a doubtful split owes to luck on average
VARIANCE_SHARE = 0.35  # of λ², for the error in that average, and a sure split's lucky threshold
HALF_DOUBT = 1.75  # a split that parts its sides by this many times λ has half of that bias

CUTS_A_LOG_ROW = 4  # neighbouring thresholds are nearly one test, so n rows offer about 4 ln n distinct ones


class Luck(NamedTuple):
    """What the choice of each segment did to its training figure."""

    bias: Floats  # in the figure's units
    variance: Floats  # added to the square of the interval's half width, in standard errors


def intervals(now: Tally, are_events: bool, luck: Luck | None = None) -> tuple[Floats, Floats]:
    """Return the low and the high ends. Without `luck`, the rows had no part in choosing the segments."""
    around = _wilson if are_events else _student
    if luck is None:
        return around(now, now.means, Z_95)
    low, high = around(now, now.means - luck.bias, np.sqrt(Z_95**2 + luck.variance))
    # The correction may be needless, so one standard error about the rows' own figure stays inside.
    own_low, own_high = around(now, now.means, 1.0)
    return np.minimum(low, own_low), np.maximum(high, own_high)


def _wilson(now: Tally, rates: Floats, z: Floats | float) -> tuple[Floats, Floats]:
    rates = np.clip(rates, 0, 1)
    pull = z**2 / now.worth
    centres = (rates + pull / 2) / (1 + pull)
    margins = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4) / (1 + pull)
    # Rounding must not leave a rate of 0 or 1 outside its own interval.
    return np.clip(centres - margins, 0, rates), np.clip(centres + margins, rates, 1)


def _student(now: Tally, means: Floats, z: Floats | float) -> tuple[Floats, Floats]:
    from scipy.special import stdtrit  # a table of classes should not wait for SciPy

    # Two rows give a degree of freedom however they are weighted, and under one the quantile explodes.
    freedom = np.maximum(now.worth - 1, 1)
    margins = stdtrit(freedom, 0.975) * z / Z_95 * np.sqrt(now.variances / now.worth)
    return means - margins, means + margins


def tree_luck(
    tree: Tree, schema: Schema, nodes: Positions, ends: Tally, are_events: bool, is_root_fixed: bool
) -> Luck:
    """`ends` are the training rows that end at these `nodes`."""
    is_known = (ends.weights > 0) & ~np.isnan(ends.means)

    def below(amounts: Floats) -> Floats:
        own = np.zeros(len(tree.nodes))
        own[nodes[is_known]] = amounts[is_known]
        return subtree_totals(tree, own)

    weights = below(ends.weights)
    overall = ends.sums[is_known].sum() / weights[0]
    offsets = ends.means - overall  # so that a large mean does not swamp the variance
    means = below(ends.weights * offsets) / weights
    worth = weights**2 / below(ends.weights**2 / ends.worth)

    parents = tree.parents[1:]
    if are_events:
        variances = _event_variances(overall + means[1:], overall + means[parents])
    else:
        variances = (below(ends.squares + ends.weights * offsets**2) / weights - means**2)[parents]
    n_columns = np.where((parents == 0) & is_root_fixed, 1, len(schema.columns))
    tests = tree.tests[tree.nodes["first_test"][parents]]
    choices = _squared_noise(tests, tree.nodes["n_children"][parents], worth[parents], n_columns, schema)
    rarity = np.maximum(1 / worth[1:] - 1 / worth[parents], 0)  # a step's variance, over one row's
    bias, variance = _split_luck(means[1:] - means[parents], np.sqrt(variances * rarity), choices)

    def along_paths(amounts: Floats) -> Floats:
        return path_totals(tree, np.append(0, np.nan_to_num(amounts)))[nodes]

    return Luck(along_paths(bias), along_paths(variance * rarity) * ends.worth)


def rule_luck(rule_set: RuleSet, schema: Schema, rules: Positions, covered: Tally, overall: float) -> Luck:
    """A rule is one step from the `overall` rate, chosen among all the combinations of its tests."""
    bias = np.zeros(len(rules))
    variance = np.zeros(len(rules))
    for place, rule in enumerate(rules):
        tests = rule_set.tests[rule_set.tests_of(rule)]
        worth = covered.worth[place : place + 1]
        choices = _squared_noise(tests, 1, worth, len(schema.columns), schema).sum(keepdims=True)
        error = np.sqrt(_event_variances(covered.means[place : place + 1], overall) / worth)
        (bias[place],), (variance[place],) = _split_luck(covered.means[place] - overall, error, choices)
    return Luck(np.nan_to_num(bias), np.nan_to_num(variance))


def _event_variances(rates: Floats, usual: Floats | float) -> Floats:
    """The variance of one row under which a step from the usual rate has its likelihood ratio's z.

    p(1 - p) would take two rare events that share a leaf for far better evidence than they are.
    """
    rates = np.clip(rates, 1e-12, 1 - 1e-12)
    divergence = rates * np.log(rates / usual) + (1 - rates) * np.log((1 - rates) / (1 - usual))
    return np.where(divergence > 1e-9, (rates - usual) ** 2 / (2 * divergence), usual * (1 - usual))


def _squared_noise(
    tests: Records, n_groups: Records | int, rows: Floats, n_columns: Records | int, schema: Schema
) -> Floats:
    """λ² for each test: 2 ln K for the columns and their cuts, and 1 for each level that joined a group."""
    max_cuts = np.array(
        [
            1 if column.is_flag else len(column.levels) - 1 if column.has_levels else np.inf
            for column in schema.columns
        ]
    )
    cuts = np.minimum(max_cuts[tests["feature"]], np.minimum(rows - 1, CUTS_A_LOG_ROW * np.log(rows)))
    cuts = np.where(tests["n_levels"] > 0, 1, np.maximum(cuts, 1))
    grouped = np.maximum(np.minimum(tests["n_levels"], rows) - n_groups, 0)
    return np.asarray(2 * np.log(n_columns * cuts) + grouped)


def _split_luck(steps: Floats, errors: Floats, squared_noise: Floats) -> tuple[Floats, Floats]:
    """The bias in each step from a parent's figure to its child's, and the variance to add for it."""
    by_chance = np.sqrt(squared_noise) * errors
    doubt = 1 / (1 + (steps / (HALF_DOUBT * by_chance)) ** 4)
    bias = np.clip(steps, -BIAS_SHARE * by_chance, BIAS_SHARE * by_chance)
    return doubt * bias, VARIANCE_SHARE * squared_noise
