cimport cython
from libc.math cimport fabs, log2

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.model.predict._walk cimport Index

cdef const Index FLOOR_MARGIN
cdef double ROUNDING

cdef double squares_gain(double squared_excess, double scale, double spread) noexcept nogil

cdef class BinSums:
    cdef Index count, width
    cdef int[::1] rows
    cdef double[::1] sums, weights

cdef class Criterion:
    cdef int direction
    cdef bint regression, quadratic, sorts_targets, whole, unit, in_step, may_skip
    cdef Index width, n_present, first_cut, last_cut, cut, start, label
    cdef double weight, impurity, base, mean, lower, upper, tolerance, gain_to_beat, best_gain, low_weight
    cdef const double[::1] terms, low_terms
    cdef int[::1] present
    cdef double[::1] total, left
    cdef RowStore store
    cdef Word[::1] words

    cdef double gain(self) noexcept nogil
    cdef double class_impurity(self, GrowingTree growing, Index node) except? -1 nogil
    cdef double leaf_value(self, double weight, double mean) except? -1 nogil
    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef int describe(self, RowStore store, GrowingTree growing, Index node) except -1 nogil
    cdef void describe_sorted(self, RowStore store, GrowingTree growing, Index node) noexcept nogil
    cdef double mean_slack(self, double weight, double impurity) noexcept nogil
    cdef int raise_failure(self) except -1 nogil
    cdef double term(self, double weight) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef double left_weight(self) noexcept nogil
    cdef double left_entropy(self) noexcept nogil
    cdef void settle_total(self) noexcept nogil
    cdef double ceiling(self) noexcept nogil
    cdef void start_search(self, double best_gain) noexcept nogil
    cdef void raise_floor(self, double gain) noexcept nogil
    cdef bint in_order(self, double low_value, double high_value) noexcept nogil
    cdef void offer_left(self, Index cut) noexcept nogil
    cdef void offer(self, Index cut, double gain, double low_weight) noexcept nogil
    cdef void scan_bins(self, BinSums bins, Index cut, Index end) noexcept nogil
    cdef void attach(self, RowStore store)
    cdef int prepare(self, Index size) except -1 nogil
    @cython.locals(cut=Index)
    cdef void scan_sorted(self, Index first, Index count) noexcept nogil
    @cython.locals(step=Index)
    cdef Index run_end(self, Index position, Index limit) noexcept nogil
    @cython.locals(n_second=Word, counts=Word, bit=Word)
    cdef void add(self, Index first, Index end) noexcept nogil
