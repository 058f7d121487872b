from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.split._levels cimport Bins
from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef class ColumnSource:
    cdef Bins bins
    cdef Criterion criterion
    cdef Index size, n_known
    cdef bint differs, batches

    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    cdef void expect(self, Index feature) noexcept nogil
    cdef void count_expected(self) noexcept nogil
    cdef void select(self, Index feature) noexcept nogil
    cdef bint varies(self, bint with_missing) noexcept nogil
    cdef void sum_missing(self) noexcept nogil
    cdef void fill_bins(self, Index count) noexcept nogil
    cdef int line_up(self, Index count, bint missing_low, double least_weight) except -1 nogil
    cdef int line_up_bins(self, double least_weight) except -1 nogil
    cdef Index count_cuts(self) noexcept nogil
    cdef void best_cut(self, double best_gain, double floor) noexcept nogil
    cdef Index rank_below(self, Index cut) noexcept nogil
    cdef double below(self, Index cut) noexcept nogil
    cdef double above(self, Index cut) noexcept nogil
