cimport cython
from libc.math cimport ceil

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.split._levels cimport Bins
from gainwood.engine._params cimport *
from gainwood.engine.columns._source cimport ColumnSource
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.model.predict._walk cimport Index

cdef class SortedColumns(ColumnSource):
    cdef RowStore store
    cdef Feature[::1] features
    cdef const double[:, :] values
    cdef Word[::1] reordered
    cdef Index feature, first, head, length, capacity
    cdef bint is_reordered

    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    cdef inline void _read_store(self) noexcept nogil
    cdef void select(self, Index feature) noexcept nogil
    cdef void sum_missing(self) noexcept nogil
    @cython.locals(bin=Index, position=Index, end=Index)
    cdef void fill_bins(self, Index count) noexcept nogil
    cdef int line_up(self, Index count, bint missing_low, double least_weight) except -1 nogil
    @cython.locals(offset=Index)
    cdef int line_up_bins(self, double least_weight) except -1 nogil
    cdef int _start_copy(self) except -1 nogil
    cdef void _copy(self, Index offset, Index count) noexcept nogil
    @cython.locals(low=Index, high=Index)
    cdef void _limit_cuts(self, double least_weight) noexcept nogil
    cdef inline double _weight_at(self, Index offset) noexcept nogil
    @cython.locals(n_cuts=Index)
    cdef Index count_cuts(self) noexcept nogil
    cdef void best_cut(self, double best_gain, double floor) noexcept nogil
    cdef double below(self, Index cut) noexcept nogil
    cdef double above(self, Index cut) noexcept nogil
