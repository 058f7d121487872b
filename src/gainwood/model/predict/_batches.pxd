cimport cython
from libc.math cimport fabs

from gainwood.model.predict._steps cimport FEATURE, SLOTS, Steps
from gainwood.model.predict._walk cimport Index, SHARE

cdef enum:
    MIN_GROUP = 16
    BATCH = 512
    CELLS_A_LINE = 8  # of the processor's cache
    SHARED = -2147483647 - 1  # in place of a jump

cdef Index _clamped(double value, double least, double most) noexcept nogil

@cython.final
cdef class BatchRouter:
    cdef Steps steps
    cdef const double[:, :] values
    cdef int[::1] ends, rows
    cdef Index n_rows, n_missing
    cdef double missing_slot

    @cython.locals(batch=Index, first_row=Index, n_rows=Index)
    cpdef find_ends(self, Steps steps)
    @cython.locals(n_missing=Index, line=Index)
    cdef void _fetch(self, Index first_row, Index n_rows) noexcept nogil
    @cython.locals(
        feature=Index, slots=Index, sides=Index, low_start=Index, high_end=Index, low=Index, high=Index,
        row=Index, is_high=Index, k=Index,
    )
    cdef void _partition(self, Index jump, Index start, Index end) noexcept nogil
    @cython.locals(least_end=Index, n_moving=Index, jump=Index)
    cdef void _finish(self, Index first_row, Index end_row) noexcept nogil
    @cython.locals(below_missing=double, n_kept=Index, row=Index, place=Index, slot=Index, jump=Index)
    cdef void _step(self, Index n_moving, bint has_levels) noexcept nogil
    cdef int _careful_jump(self, Index node, Index row) noexcept nogil
    @cython.locals(n_shared=Index, node=Index)
    cpdef Index add_payloads(self, const double[:, ::1] payload, double[:, ::1] totals)
