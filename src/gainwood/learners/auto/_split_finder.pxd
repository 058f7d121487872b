cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport squares_gain
from gainwood.engine.split._levels cimport Bins
from gainwood.engine.columns._histograms cimport NodeHistograms
from gainwood.model.predict._walk cimport Index

cdef double EMPTY, TIE

@cython.final
cdef class SplitFinder:
    cdef NodeHistograms histograms
    cdef Bins bins
    cdef const double[:, ::1] costs
    cdef int[::1] roles, directions
    cdef double[::1] total, means, low, leaf, axis
    cdef double brier_part, min_rows, empty, lower, upper, error, gain
    cdef Index n_sums, first_sum, width, base, cut, missing_go_to, direction

    cdef double open(self, Index slot, double lower, double upper) noexcept nogil
    cdef double value(self) noexcept nogil
    @cython.locals(cost=double, least_cost=double, squared=double, mean=double)
    cdef double _loss(self) noexcept nogil
    cdef double find(self, Index column, Index only_cut) noexcept nogil
    @cython.locals(cut=Index)
    cdef void _scan(self, Index first, Index n_known, Index only_cut, Index missing_go_to) noexcept nogil
    @cython.locals(cut=Index)
    cdef void _scan_one_sum(self, Index first, Index n_known, Index missing_go_to) noexcept nogil
    cdef inline bint _takes_best(self) noexcept nogil
    @cython.locals(count=Index)
    cdef void _group(self, Index first, Index n_bins) noexcept nogil
    cdef inline double _sum(self, Index bin, Index k) noexcept nogil
    @cython.locals(k=Index, turn=Index, key=double)
    cdef void _order(self) noexcept nogil
    cdef void _take_bins(self, Index count) noexcept nogil
    cdef inline void _take_bin(self, Index bin) noexcept nogil
    @cython.locals(missing_go_to=Index)
    cdef Index write_sides(self, Index column, unsigned char[::1] sides, Index first) noexcept nogil
    cdef double expected_loss(self) noexcept nogil
