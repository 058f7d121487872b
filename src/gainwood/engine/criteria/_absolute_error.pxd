cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef double HALF_WEIGHT_SLACK

cdef class AbsoluteError(Criterion):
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
    cdef void scan_sorted(self, Index first, Index count) noexcept nogil
    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef int describe(self, RowStore store, GrowingTree growing, Index node) except -1 nogil
    @cython.locals(error=double, median=double)
    cdef void describe_sorted(self, RowStore store, GrowingTree growing, Index node) noexcept nogil
