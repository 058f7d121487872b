# The constants and records of params.py, for the compiler.

cdef extern from "<math.h>":
    double INFINITY  # libc.math declares it a float, which inference would spread

ctypedef long long Word

cdef enum:
    ENTRY_BITS = 26
    RANK_SHIFT = 37
    ENTRY_MASK = (1 << 26) - 1
    CLASS_MASK = (1 << 11) - 1
    MISSING_RANK = (1 << 26) - 1
    MAX_RANKS = (1 << 16) - 1
    TWIG_ROWS = 64
    UNLIMITED = 1 << 30

cdef enum:
    UNDER_LIMITS, FEW_CASES, FEW_CASES_OR_ERRORS
cdef enum:
    NO_PENALTY, CUT_BITS, CUT_OR_GAP_BITS
cdef enum:
    TWO_SUBSETS, MERGED_PAIRS
cdef enum:
    HEAVIEST_CHILD, HEAVIEST_NEW_TEST
cdef enum:
    SHARED, OWN_BRANCH, LEARNED_SIDE, SURROGATES
cdef enum:
    MIDPOINT, UNDER_MIDPOINT, OVER_MIDPOINT
cdef enum:
    UNUSED, THRESHOLD, ORDERED_CUT, MULTIWAY, GROUPED
cdef enum:
    NOT_TRIED, CONSTANT, TOO_FEW, PENALISED, NO_GAIN, TOO_WIDE, BELOW_AVERAGE, OUTSCORED, TIED, CHOSEN

cdef struct Feature:
    int role, n_levels, first_level, has_ties, has_missing, slot, many_valued, direction

cdef struct Candidate:
    int verdict, n_children, width, cut, n_levels, missing
    double gain, penalty, split_info, below, above

cdef struct NodeState:
    long long start
    int seed, origin, length, depth, cut
    short label
    signed char unit, whole
    double value, residue, lower, upper, estimate

cdef struct Policies:
    int stopping, penalty, grouping
    double tie
    bint relative_slack, drops_light_rows, collapses_by_share, pools_light_branches
    int raises

cdef struct ParamsStruct:
    Policies policies
    int missing, placement, max_depth, first_split
    double min_cases, average_part, mdl_part, leaves_per_weight
    int min_split_rows, min_leaf_rows
    double min_leaf_weight, min_gain
    bint needs_gain
    double min_risk
    int max_features, max_surrogates, max_exhaustive_levels
    double level_noise, least_branch
