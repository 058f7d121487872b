"""What a learner tells the engine, and the records that the kernels share.

What the kernels share is repeated for the compiler in _params.pxd. What only one needs, it reads from here.
"""

import math
from dataclasses import dataclass

import numpy as np

from gainwood.engine.tolerances import ROUNDING, WEIGHT_SLACK

# A word packs one cell of a sorted column: the value's rank, the row's class, and the row's entry.
# _presort.py walks through an example.
ENTRY_BITS = 26
RANK_SHIFT = 37
ENTRY_MASK = (1 << ENTRY_BITS) - 1
CLASS_MASK = (1 << (RANK_SHIFT - ENTRY_BITS)) - 1
MISSING_RANK = (1 << 26) - 1  # so missing values sort last
MAX_RANKS = (1 << 16) - 1  # of a column that is counted by rank, with that of missing values
TWIG_ROWS = 64  # the bits of a word, so that it can hold any set of a small subtree's rows

# When an impure node stays a leaf: under the limits on rows, weight and risk; under twice `min_cases`; or
# also when 99.9% of it is in one class, or its share of the leaves is used up.
UNDER_LIMITS, FEW_CASES, FEW_CASES_OR_ERRORS = range(3)
# What a threshold is charged: nothing; the bits that name it among the cuts (Quinlan, JAIR 4, 1996); or
# those that name its gap in the column's range, if they are fewer.
NO_PENALTY, CUT_BITS, CUT_OR_GAP_BITS = range(3)
# How a GROUPED column's levels are grouped: into the best two subsets, or by merging them pair by pair.
TWO_SUBSETS, MERGED_PAIRS = range(2)
# The child that pruning tries in its parent's place: the last of the heaviest; or the first of the heaviest
# subtrees that have a tenth of the weight and do not cut the same number again.
HEAVIEST_CHILD, HEAVIEST_NEW_TEST = range(2)
# What becomes of a row that lacks the tested value.
SHARED, OWN_BRANCH, LEARNED_SIDE, SURROGATES = range(4)
HEAVIER_BRANCH = 4  # it is left out of the search, and then goes with most weight; on a tie, to the second
# Where a threshold lies between two values: on the midpoint, just under it, or over it by rounding's worth.
# The last is for a learner that snaps its finished tree's thresholds down to training values.
MIDPOINT, UNDER_MIDPOINT, OVER_MIDPOINT = range(3)
ON_LOWER_VALUE = 3  # or on the lower of the two
# Roles: the kind of test that a column offers.
UNUSED, THRESHOLD, ORDERED_CUT, MULTIWAY, GROUPED = range(5)
# Verdicts on a column's best test.
NOT_TRIED, CONSTANT, TOO_FEW, PENALISED, NO_GAIN, TOO_WIDE, BELOW_AVERAGE, OUTSCORED, TIED, CHOSEN = range(10)
NOT_SIGNIFICANT = 10

UNLIMITED = 1 << 30

FEATURE = np.dtype(
    [
        ("role", np.int32),
        ("n_levels", np.int32),  # as declared
        ("first_level", np.int32),  # where its levels start in a candidate list; the engine fills this in
        ("has_ties", np.int32),  # the engine fills in these three too
        ("has_missing", np.int32),
        ("slot", np.int32),  # its place among the row store's sorted columns, or -1 if it is counted
        ("many_valued", np.int32),  # left out of the average in RatioAboveAverage
        ("direction", np.int32),  # of a monotonic constraint: -1, 0 or 1
    ]
)
# One column's best test at a node. Gains and information are totals: bits times weight.
CANDIDATE = np.dtype(
    [
        ("verdict", np.int32),
        ("n_children", np.int32),  # 0 if it has no test to offer
        ("width", np.int32),  # its branches and one for the rest, which breaks ties
        ("cut", np.int32),  # known entries on a threshold's low side; in a counted column, their last rank
        ("n_levels", np.int32),  # listed in the candidate list; 0 for a threshold
        ("missing", np.int32),  # the branch that missing values were scored in, or AS_MISSING
        ("gain", np.float64),  # before the penalty
        ("penalty", np.float64),
        ("split_info", np.float64),
        ("below", np.float64),  # the values on either side of the cut, in a column that is counted
        ("above", np.float64),
    ]
)
# What growth knows of a node, beyond what the finished tree keeps.
NODE_STATE = np.dtype(
    [
        ("start", np.int64),  # its entries in the row store
        ("seed", np.int32),
        ("origin", np.int32),  # with a trace: its place in the tree as grown, or -1
        ("length", np.int32),
        ("depth", np.int32),
        ("cut", np.int32),
        ("label", np.int16),  # the heaviest class when it was grown
        ("unit", np.int8),  # every weight is 1
        ("whole", np.int8),  # every weight is a whole number
        ("value", np.float64),  # the mean, the median, or the second class's rate
        ("residue", np.float64),  # the moment about the mean, which rounding leaves a little off 0
        ("lower", np.float64),  # monotonic bounds on the value
        ("upper", np.float64),
        ("estimate", np.float64),  # the chosen column's last figure; once pruned, the subtree's errors
    ]
)


@dataclass(frozen=True, kw_only=True)
class Policies:
    """The ways of growing and pruning that a learner names once. The comments above explain each."""

    selector: str = "best_gain"  # a key of SELECTORS
    stopping: int = UNDER_LIMITS
    penalty: int = NO_PENALTY
    grouping: int = TWO_SUBSETS
    tries_every_subset: bool = False  # of few levels, for any target; the first level is then always low
    tie: float = ROUNDING  # gains tie within this share of the node's weight or, for a number, its impurity
    relative_slack: bool = False  # a branch may miss `min_cases` by a millionth of it, not of one case
    drops_light_rows: bool = False  # rather than share them among many branches of a node with few known

    collapses_by_share: bool = False  # a subtree must remove 0.1% of the errors, not 0.001 of one
    pools_light_branches: bool = False  # those under `min_cases` are estimated as one leaf
    raises: int = HEAVIEST_CHILD


@dataclass(frozen=True)
class GrowthParams:
    """The settings of one growth. Weights are in the units of the rows' weights."""

    policies: Policies
    criterion: str = "entropy"  # a key of CRITERIA
    missing: int = SHARED
    placement: int = MIDPOINT
    max_depth: int = UNLIMITED
    first_split: int = -1  # a column to force at the root
    min_cases: float = 0.0  # the weight that two branches must reach

    # For RatioAboveFloor
    average_part: float = 1.0  # of the gain floor, the part that is the average gain
    mdl_part: float = 0.0  # and the part that is the cost of naming a column

    alpha: float = 0.05  # for LeastPValue

    leaves_per_weight: float = math.inf  # boosting's cap on size
    min_split_rows: int = 2
    min_leaf_rows: int = 1
    min_leaf_weight: float = 0.0
    min_split_weight: float = 0.0
    min_branch_share: float = 0.0  # of a node's weight, rounded up, that each side of its cut must have
    min_gain: float = 0.0  # for BestGain
    needs_gain: bool = True  # refuse a test that improves nothing
    min_risk: float = -1.0  # a node whose risk is no more than this stays a leaf
    max_features: int = UNLIMITED
    max_surrogates: int = 0
    max_exhaustive_levels: int = 12
    level_noise: float = 0.0  # the weight that is one row's worth of evidence for a level; 0 asks for none
    shrink: float = 0.0  # for Rate: the coefficient of variation of its prior; 0 is no prior

    def __post_init__(self) -> None:
        if self.policies.penalty != NO_PENALTY and self.missing in (OWN_BRANCH, LEARNED_SIDE):
            raise ValueError("a threshold is charged a penalty only where missing values are left out")
        if self.policies.grouping == MERGED_PAIRS and self.needs_two_branches:
            raise ValueError("levels are merged into any number of branches")

    @property
    def needs_two_branches(self) -> bool:
        return self.missing in (LEARNED_SIDE, SURROGATES, HEAVIER_BRANCH)

    @property
    def snaps(self) -> bool:
        """Whether the finished tree's thresholds are training values."""
        return self.placement in (OVER_MIDPOINT, ON_LOWER_VALUE)

    @property
    def least_branch(self) -> float:
        """The weight that two branches of a test must reach, less what rounding may have lost."""
        cases = (
            self.min_cases * (1 - WEIGHT_SLACK)
            if self.policies.relative_slack
            else self.min_cases - WEIGHT_SLACK
        )
        return max(cases, self.min_leaf_weight * (1 - ROUNDING))
