cimport cython

from gainwood.model.predict._walk cimport Index

@cython.final
cdef class Histograms:
    cdef const unsigned char[:, ::1] codes, labels
    cdef const double[:, ::1] amounts
    cdef long long[::1] firsts
    cdef Index n_sums, width, own, stride
    cdef double[::1] cells
    cdef int[::1] order, spare

    @cython.locals(at=Index, n_columns=Index, row=Index)
    cdef void count(self, Index slot, Index start, Index end, bint by_bin) noexcept nogil
    cdef inline Index _bin(self, Index row, Index column) noexcept nogil
    cdef inline void _add(self, Index at, Index row) noexcept nogil
    @cython.locals(at=Index)
    cdef void subtract(self, Index slot, Index parent, Index sibling, bint by_bin) noexcept nogil
    @cython.locals(middle=Index, n_high=Index, high=Index)
    cdef Index partition(self, Index start, Index end, Index column, const unsigned char[::1] sides, Index first) noexcept nogil
