cimport cython
from libc.math cimport log

from gainwood.model.predict._walk cimport Index

cdef enum:
    BATCH = 64

ctypedef fused Code:
    unsigned char
    unsigned short

@cython.locals(found=cython.longlong[::1], step=Index, code=Index, size=Index, first=Index, value=double)
cpdef write_codes(
    const double[:] values, const double[::1] edges, Index gap, Code[:] codes, double[::1] lows, double[::1] highs
)

@cython.locals(
    new_order=int[::1], spare=int[::1], new_starts=cython.longlong[::1], length=Index, n_children=Index,
    n_high=Index, high=Index
)
cpdef partition(
    const Code[:, ::1] codes, const int[::1] order, const long long[::1] starts, const int[::1] features,
    const long long[::1] tables, const unsigned char[::1] goes_high
)

cpdef count_classes(
    const Code[:, ::1] codes, const short[::1] classes, const int[::1] order, const long long[::1] starts,
    const int[::1] slots, const long long[::1] firsts, int[:, :, ::1] counts
)

@cython.final
cdef class Summer:
    cdef const short[::1] classes
    cdef const double[::1] targets, weights
    cdef const int[::1] order
    cdef const long long[::1] starts

    cdef inline double _weight(self, Index row) noexcept nogil
    cpdef total_classes(self, double[:, ::1] totals)
    @cython.locals(target=double, impurity=double)
    cpdef total_numbers(self, const double[::1] centres, bint poisson, double[:, ::1] totals, double[:, ::1] extremes)

@cython.locals(label=Index)
cpdef sum_bins(
    Summer rows, const Code[:, ::1] codes, const int[::1] slots, const double[::1] centres,
    const long long[::1] firsts, double[:, :, ::1] sums
)
