cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef class BlockCriterion(Criterion):
    cdef long long[::1] marks
    cdef double[::1] mark_sums, mark_weights, ceilings

    cpdef _grow(self, Index size)
    cdef int prepare(self, Index size) except -1 nogil
    cdef double left_ceiling(self, double low) noexcept nogil
    cdef double block_ceiling(self, Index mark) noexcept nogil
    cdef void scan_rows(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(block=Index, varies=bint)
    cdef void scan_sorted(self, Index first, Index count) noexcept nogil
    @cython.locals(n_marks=Index, end=Index, best=Index)
    cdef Index _mark(self, Index first, Index count, Index block) noexcept nogil
    cdef void _load(self, Index mark) noexcept nogil

cdef Index block_size(Index n_rows, Index medium) noexcept nogil
