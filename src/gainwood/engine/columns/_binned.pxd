cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.columns._source cimport ColumnSource
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport Index

cdef class BinnedColumns(ColumnSource):
    cdef const double[::1] lows, highs
    cdef const long long[::1] offsets
    cdef Index feature, n_values, length
    cdef bint counts_rows, missing_low

    cdef void close_bins(self, Index feature, Index count, Index size) noexcept nogil
    cdef Index line_of(self, Index bin) noexcept nogil
    cdef void sum_missing(self) noexcept nogil
    cdef void fill_bins(self, Index count) noexcept nogil
    cdef int line_up(self, Index count, bint missing_low, double least_weight) except -1 nogil
    cdef inline Index _bin_at(self, Index place) noexcept nogil
    @cython.locals(n_rows=Index)
    cdef inline Index _rows_to_reach(self, double least_weight, Index place, Index step) noexcept nogil
    @cython.locals(n_cuts=Index, cut=Index)
    cdef Index count_cuts(self) noexcept nogil
    @cython.locals(cut=Index)
    cdef void best_cut(self, double best_gain, double floor) noexcept nogil
    @cython.locals(bin=Index)
    cdef inline Index _bins_below(self, Index cut) noexcept nogil
    cdef Index rank_below(self, Index cut) noexcept nogil
    cdef double below(self, Index cut) noexcept nogil
    cdef double above(self, Index cut) noexcept nogil
