cimport cython

from gainwood.model.predict._walk cimport Index, Trail

cdef double ERROR_SLACK, WEIGHT_SLACK

@cython.locals(row=Index, step=Index)
cpdef mark_usage(Trail trail, unsigned char[:, ::1] used)

@cython.final
cdef class Softener:
    cdef Trail trail
    cdef const double[:, ::1] rates, losses
    cdef const double[::1] targets, weights
    cdef const int[::1] rows
    cdef double[::1] blend

    @cython.locals(label=Index, loss=double, least_loss=double)
    cdef bint _is_wrong(self, Index row, Index node) noexcept nogil
    @cython.locals(own_errors=double, other_errors=double)
    cpdef double bound(self, Index feature, Index own, Index other, Index entry, Index end, double spread)
