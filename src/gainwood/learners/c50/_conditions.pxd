cimport cython
from libc.math cimport log2

from gainwood.engine._params cimport *
from gainwood.learners.c50._row_sets cimport FULL, ROWS_A_WORD, RowSets, count_bits, lowest_bit
from gainwood.model.predict._walk cimport Index

cdef const double THEORY_SHARE, RATE_TIE

cdef double _entropy(double one, double other) noexcept nogil
cdef void _carry_through(Word[:, ::1] planes, Index plane, Word[::1] carry, Word inverse) noexcept nogil
cdef void _unite(Word[:, ::1] sets, Index first, Index end, Word[::1] base, Word[::1] union) noexcept nogil
@cython.locals(n_planes=Index)
cdef Index _planes_for(Index count) noexcept nogil

@cython.final
cdef class PathRows:
    cdef RowSets row_sets
    cdef const double[::1] weights
    cdef const int[::1] classes
    cdef const double[:, ::1] losses
    cdef const unsigned char[::1] alike
    cdef Word[:, ::1] failing
    cdef Word[:, :, ::1] planes
    cdef Word[::1] absent, added, spare
    cdef int[::1] kept_depths
    cdef double[:, ::1] freed
    cdef double total

    cpdef set_condition(self, Index depth, Index feature, double threshold, bint high, const unsigned char[::1] levels)
    cdef void _recount(self, Word[:, ::1] planes, Index n_planes, Index depth, Word inverse) noexcept nogil
    @cython.locals(weight=double, place=Index)
    cdef inline void _add_up(self, Index word, Word bits, Index label, Index slot) noexcept nogil
    @cython.locals(bits=Word, own=Word, k=Index)
    cdef void _add_near_rows(self, Word[:, ::1] planes, Index n_kept, Index label, Index whole) noexcept nogil
    @cython.locals(planes=cython.longlong[:, ::1], n_kept=Index, weakest=Index, depth=Index, k=Index, pays=bint, cost=double)
    cpdef bint simplify(self, unsigned char[::1] kept, const double[::1] costs, Index label, double label_weight)
    cpdef covered(self)
