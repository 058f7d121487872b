cimport cython

from gainwood.model.predict._walk cimport SHARE, STOP, Index, Walker

cdef double MIN_FACTOR

@cython.final
cdef class Paths:
    cdef Walker tree
    cdef const double[::1] covers, stops, missing_shares, points
    cdef const double[:, ::1] answers
    cdef const double[:, :] values
    cdef double[:, :, ::1] out
    cdef double[:, ::1] products, others, inverses, slopes, sums
    cdef double[::1] path_covers, path_shares
    cdef int[::1] last_depths
    cdef Index n_points, width, row

    @cython.locals(row=Index)
    cpdef add(self)
    @cython.locals(child=Index, at=Index, share=double, cover=double, low=double)
    cdef void _visit(self, Index node, Index depth) noexcept nogil
    @cython.locals(product=double, credit=double)
    cdef inline void _end(self, Index node, Index column, Index depth, Index earlier, double share, double cover) noexcept nogil
    @cython.locals(inverse=double, credit=double)
    cdef inline void _descend(self, Index child, Index column, Index depth, Index earlier, double share, double cover) noexcept nogil
