"""95% intervals for the rates and means of segments.

On new rows they are Wilson's and Student's. Training rows chose the segments, so they flatter them: the best
of K tests on pure noise parts its sides by about λ = √(2 ln K) standard errors. Each split on a leaf's path
therefore takes back part of that distance from the leaf's figure, and adds part of its square to the
variance. A split that parts its sides by much more than λ would have won on other rows too, and has little
bias. With one possible test, λ is 0 and the interval is the ordinary one.
"""

from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats, Records
from gainwood.data.schema import Schema
from gainwood.model.end_statistics import path_totals, subtree_totals
from gainwood.model.rule_set import RuleSet
from gainwood.model.targets import TargetKind
from gainwood.model.targets.tally import Z_95, Positions, Tally
from gainwood.model.tree import Tree

# These three are calibrated by benchmarks/leaf_intervals.py.
BIAS_SHARE = 0.65  # of λ, that a doubtful split owes to luck on average
VARIANCE_SHARE = 0.35  # of λ², for the error in that average, and a sure split's lucky threshold
HALF_BIAS_AT = 1.75  # a split that parts its sides by this many times λ has half of that bias

CUTS_A_LOG_ROW = 4  # neighbouring thresholds are nearly one test, so n rows offer about 4 ln n distinct ones


class SelectionBias(NamedTuple):
    """What the choice of each segment did to its training figure."""

    shift: Floats  # in the figure's units
    variance: Floats  # added to the square of the interval's half width, in standard errors


def intervals(kind: TargetKind, tally: Tally, bias: SelectionBias | None) -> tuple[Floats, Floats]:
    """Return the low and the high ends. Without `bias`, the rows had no part in choosing the segments."""
    if bias is None:
        return kind.interval(tally, tally.means, Z_95)
    low, high = kind.interval(tally, tally.means - bias.shift, np.sqrt(Z_95**2 + bias.variance))
    # The correction may be needless, so one standard error about the rows' own figure stays inside.
    own_low, own_high = kind.interval(tally, tally.means, 1.0)
    return np.minimum(low, own_low), np.maximum(high, own_high)


def tree_bias(
    kind: TargetKind, tree: Tree, schema: Schema, nodes: Positions, ends: Tally, is_root_fixed: bool
) -> SelectionBias:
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
    n_effective = weights**2 / below(ends.weights**2 / ends.effective_rows)

    parents = tree.parents[1:]
    spreads = below(ends.squares + ends.weights * offsets**2) / weights - means**2
    variances = kind.step_variances(overall + means[1:], overall + means[parents], spreads[parents])
    n_columns = np.where((parents == 0) & is_root_fixed, 1, len(schema.columns))
    tests = tree.tests[tree.nodes["first_test"][parents]]
    choices = _squared_noise(
        tests, tree.nodes["n_children"][parents], n_effective[parents], n_columns, schema
    )
    rarity = np.maximum(
        1 / n_effective[1:] - 1 / n_effective[parents], 0
    )  # a step's variance, over one row's
    bias, variance = _split_bias(means[1:] - means[parents], np.sqrt(variances * rarity), choices)

    def along_paths(amounts: Floats) -> Floats:
        return path_totals(tree, np.append(0, np.nan_to_num(amounts)))[nodes]

    return SelectionBias(along_paths(bias), along_paths(variance * rarity) * ends.effective_rows)


def rule_bias(
    kind: TargetKind, rule_set: RuleSet, schema: Schema, rules: Positions, covered: Tally, overall: Floats
) -> SelectionBias:
    """A rule is one step from its events' `overall` rate, chosen among all the combinations of its tests."""
    bias = np.zeros(len(rules))
    variance = np.zeros(len(rules))
    row_variances = kind.step_variances(covered.means, overall, covered.variances)
    for place, rule in enumerate(rules):
        tests = rule_set.tests[rule_set.tests_of(rule)]
        n_effective = covered.effective_rows[place : place + 1]
        choices = _squared_noise(tests, 1, n_effective, len(schema.columns), schema).sum(keepdims=True)
        error = np.sqrt(row_variances[place] / n_effective)
        (bias[place],), (variance[place],) = _split_bias(
            covered.means[place] - overall[place], error, choices
        )
    return SelectionBias(np.nan_to_num(bias), np.nan_to_num(variance))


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


def _split_bias(steps: Floats, errors: Floats, squared_noise: Floats) -> tuple[Floats, Floats]:
    """The bias in each step from a parent's figure to its child's, and the variance to add for it."""
    by_chance = np.sqrt(squared_noise) * errors
    chance_share = 1 / (1 + (steps / (HALF_BIAS_AT * by_chance)) ** 4)
    bias = np.clip(steps, -BIAS_SHARE * by_chance, BIAS_SHARE * by_chance)
    return chance_share * bias, VARIANCE_SHARE * squared_noise
