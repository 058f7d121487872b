cimport cython
from libc.math cimport sqrt

from gainwood.engine._params cimport *
from gainwood.engine.split._scan cimport WordScan
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.model.predict._walk cimport Index

cdef double HALF_WEIGHT_SLACK
cdef const double FLOOR_SLACK

cdef class MeanScan(WordScan):
    cdef double[:, ::1] marks
    cdef const double[::1] inverse_roots
    cdef double[::1] factors
    cdef double offset
    cdef Index n_sieved

    cdef int prepare(self, Index size) except -1 nogil
    @cython.locals(most=double, other_most=double)
    cdef double reach(self, Index first) noexcept nogil
    @cython.locals(block=Index, excess=double)
    cdef void search(self, Index first, Index count) noexcept nogil
    @cython.locals(n_marks=Index, cut=Index, absolute=double, low=double)
    cdef Index _mark(self, Index first, Index count, Index block) noexcept nogil
    cdef void _scan(self, Index first, Index start, Index last, double low, double moment) noexcept nogil

cdef class MedianScan(WordScan):
    cdef Index size
    cdef int[::1] ranks
    cdef double[::1] sorted_targets, tree_weights, tree_sums, errors, medians
    cdef double held_weight, held_sum, median

    cdef int prepare(self, Index size) except -1 nogil
    cpdef _grow(self, Index size)
    cdef void _empty(self) noexcept nogil
    @cython.locals(slot=Index)
    cdef void _insert(self, Word word) noexcept nogil
    @cython.locals(rank=Index, step=Index)
    cdef double _error(self, double half) noexcept nogil
    cdef double _least_error(self) noexcept nogil
    cdef void search(self, Index first, Index count) noexcept nogil
