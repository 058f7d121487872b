"""How near two amounts must be to count as equal, and how small one must be to count as none.

A kernel imports those that it needs, and its .pxd file lists them as `cdef double`.
"""

# Of a weight. Shared rows and boosting make weights fractional, and C4.5 compares them this loosely.
WEIGHT_SLACK = 1e-6
# Of a sum that would be exact but for the order of its terms, or a threshold but for its decimal digits.
ROUNDING = 1e-12
# Of the spread of a node's targets: the means of two levels that are nearer than this are equal.
MEAN_SLACK = 1e-10
# Of half a node's weight: a running sum this near to it is on it, and the median lies between two targets.
HALF_WEIGHT_SLACK = 1e-13
# Errors that are sums of the same shared rows, taken in another order, differ by less.
ERROR_SLACK = 1e-9
# The errors, or the part of them, that a test must remove to be worth keeping, as in C4.5 and C5.0.
MIN_ERRORS = 0.001
# A branch that weighs less is empty, as in C5.0: it holds only slivers of shared rows.
EMPTY_BRANCH = 0.05
# A leaf that weighs no more is not counted among the leaves that global pruning would save.
EMPTY_LEAF = 0.001
# In place of 0 in a divisor.
TINY = 1e-300
# A chord of x·log2(x) over [a, a + d] is too high by at most this times d²/a: 1 / (8·ln 2), rounded up.
CHORD_SAG = 0.181
# And wherever it starts, by at most this times d.
MAX_SAG = 0.531
