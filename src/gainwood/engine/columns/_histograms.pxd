cimport cython
from libc.math cimport log

from gainwood.engine.columns._binning cimport Code
from gainwood.model.predict._walk cimport Index

@cython.final
cdef class RowTargets:
    cdef const double[::1] weights
    cdef const short[:, ::1] labels
    cdef const double[:, ::1] targets
    cdef Index width, n_parts

    cdef inline double weight(self, Index row) noexcept nogil
    cdef inline Index label(self, Index row, Index k) noexcept nogil
    cdef inline double target(self, Index row, Index k) noexcept nogil

@cython.locals(row=Index, place=Index, cell=Index, part=double)
cdef void add_rows(
    RowTargets rows, const Code[:, ::1] codes, const int[::1] order, Index start, Index end, double centre,
    const long long[::1] bin_offsets, double[::1] cells, Index first
) noexcept nogil

@cython.locals(middle=Index, n_high=Index, is_high=Index, code=Index)
cdef Index partition_rows(
    const Code[:, ::1] codes, int[::1] order, Index start, Index end, Index column,
    const unsigned char[::1] sides, Index first, int[::1] spare
) noexcept nogil

@cython.final
cdef class NodeHistograms:
    cdef RowTargets rows
    cdef const unsigned char[:, ::1] codes
    cdef const long long[::1] bin_offsets
    cdef Index width, total_offset, stride
    cdef double[::1] cells
    cdef int[::1] order, spare

    @cython.locals(place=Index)
    cdef void count(self, Index slot, Index start, Index end, bint by_bin) noexcept nogil
    @cython.locals(row=Index)
    cdef void _add_totals(self, Index cell, Index start, Index end) noexcept nogil
    @cython.locals(place=Index)
    cdef void subtract(self, Index slot, Index parent, Index sibling, bint by_bin) noexcept nogil
    cdef Index partition(
        self, Index start, Index end, Index column, const unsigned char[::1] sides, Index first
    ) noexcept nogil

@cython.locals(stride=Index, start=Index, end=Index, centre=double)
cpdef count_level(
    RowTargets rows, const Code[:, ::1] codes, const int[::1] order, const long long[::1] starts,
    const int[::1] slots, const double[::1] centres, const long long[::1] bin_offsets, double[::1] cells
)

cpdef count_level_by_class(
    RowTargets rows, const Code[:, ::1] codes, const int[::1] order, const long long[::1] starts,
    const int[::1] slots, const long long[::1] bin_offsets, int[:, :, ::1] counts
)

cpdef total_classes(RowTargets rows, const int[::1] order, const long long[::1] starts, double[:, ::1] totals)

@cython.locals(target=double, impurity=double)
cpdef total_numbers(
    RowTargets rows, const int[::1] order, const long long[::1] starts, const double[::1] centres, bint poisson,
    double[:, ::1] totals, double[:, ::1] extremes
)

@cython.locals(
    new_order=int[::1], spare=int[::1], new_starts=cython.longlong[::1], start=Index, middle=Index, end=Index,
    n_children=Index
)
cpdef partition_level(
    const Code[:, ::1] codes, const int[::1] order, const long long[::1] starts, const int[::1] features,
    const long long[::1] side_offsets, const unsigned char[::1] sides
)
