cimport cython

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index, SHARE

@cython.locals(rows=Word[::1], own_weights=double[::1], size=Index)
cpdef tuple weighted_rows(const double[:] weights)

@cython.final
cdef class RowStore:
    cdef readonly Index n_columns, capacity, limit
    cdef Word[::1] words
    cdef int[::1] rows
    cdef double[::1] weights, targets, moments

    cpdef reserve(self, Index capacity, Index used)
    cpdef load_rows(self, const long long[::1] rows, const double[::1] weights, const double[::1] targets)
    @cython.locals(tags=Word[::1], label=Word)
    cpdef tags(self, Index size, Index n_rows, bint has_classes)
    @cython.locals(position=Index)
    cpdef load_columns(self, const Word[:, ::1] sorted_words, const long long[::1] columns, const Word[::1] tags, Index first, Index end)
    cdef void copy_from(self, RowStore other, Index start, Index size) noexcept nogil
    cdef Index count_known(self, Index first, Index size) noexcept nogil

@cython.final
cdef class Partitioner:
    cdef RowStore store
    cdef Index start, size, target, n_branches, n_shared, capacity
    cdef bint clean, skip_high
    cdef int[::1] branches, moves
    cdef double[::1] shares
    cdef long long[::1] sizes, starts

    cdef int open(self, Index start, Index size, Index n_branches) except -1 nogil
    cpdef _grow(self, Index size)
    @cython.locals(total=Index, n_shared=int, n_low=int, n_high=int)
    cdef Index count(self) noexcept nogil
    cdef Index expect_two_ways(self) noexcept nogil
    @cython.locals(n_shared=Index, n_low=Index, n_high=Index, low=Index, high=Index, shared=Index)
    cdef void _number_entries(self) noexcept nogil
    @cython.locals(n_high=Index, high=Index)
    cdef void _move_rows_cleanly(self, bint unit, bint renumbers) noexcept nogil
    cdef inline void _copy(self, Index source, Index target, bint unit) noexcept nogil
    cdef void move_rows(self, Index target, bint unit, bint renumbers) noexcept nogil

@cython.final
cdef class ColumnMover:
    cdef Partitioner partitioner
    cdef Word[::1] spare
    cdef long long[::1] cursors

    cdef int fit(self) except -1 nogil
    cdef void move(self, Index first, Index end) noexcept nogil
    cpdef move_columns(self, Index first, Index end)
    cdef void _move_many_ways(self, Index source, Index target) noexcept nogil

@cython.locals(n_high=Index, position=Index, a=Word, b=Word, c=Word, d=Word)
cdef void _move_cleanly(
    Word[::1] words, Word[::1] spare, int[::1] moves, Partitioner partitioner, Index first, Index n
) noexcept nogil

@cython.locals(n_high=Index, move_a=Word, move_b=Word, move_c=Word, move_d=Word)
cdef Index _move_two_ways(
    Word[::1] words, Word[::1] spare, int[::1] moves, Index source, Index size, Index target
) noexcept nogil
