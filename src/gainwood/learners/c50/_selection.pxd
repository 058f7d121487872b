cimport cython
from libc.math cimport floor, log2

from gainwood.learners.c50._conditions cimport THEORY_SHARE
from gainwood.model.predict._walk cimport Index

cdef enum:
    MAX_VOTES = 1000
    ROWS_A_BLOCK = 2048

cdef double MIN_ERRORS

@cython.final
cdef class Selection:
    cdef const int[::1] labels, votes, classes, rule_rows
    cdef const long long[::1] rule_starts
    cdef const double[::1] lengths, weights, logs
    cdef const double[:, ::1] losses
    cdef int[::1] row_rules
    cdef long long[::1] row_starts, spare_starts, other_starts
    cdef long long[:, ::1] tallies
    cdef unsigned char[::1] chosen
    cdef double[::1] effects
    cdef double errors, total, error_bits, right_bits
    cdef Index last

    @cython.locals(
        starts=cython.longlong[::1], fronts=cython.longlong[::1], cursors=cython.longlong[::1], at=Index, block=Index
    )
    cpdef _index_rows(self)
    cdef inline void _move(self, Index row, Index at, bint chosen) noexcept nogil
    cdef inline double _loss(self, Index row, Index label) noexcept nogil
    @cython.locals(top=Index, second=Index)
    cdef void _account(self, Index row, double sign) noexcept nogil
    @cython.locals(winner=Index, label=Index, tally=cython.longlong)
    cdef inline void _add_effects(self, Index row, Index first, Index end, Index top, Index second, double weight) noexcept nogil
    @cython.locals(listed=Index)
    cdef void _toggle(self, Index rule) noexcept nogil
    cdef double _bits(self, double lengths, double errors) noexcept nogil
    cpdef start(self)
    @cython.locals(count=Index, best=Index)
    cpdef bint step(self)
