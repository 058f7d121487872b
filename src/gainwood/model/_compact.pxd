cimport cython

from gainwood.model.predict._walk cimport AS_MISSING, Index, Level, STOP, Walker

cdef enum:
    LEAF = -1

cdef struct Split:
    int feature, first_level, n_levels
    short missing, saw_missing
    double threshold, below, above, gain

@cython.locals(n_tests=Index, n_levels=Index, fits=bint)
cpdef bint is_compact(Walker tree)

@cython.final
cdef class CompactWalker:
    cdef int[::1] links
    cdef Split[::1] tests
    cdef Level[::1] levels

    @cython.locals(n_tests=Index, n_levels=Index)
    cpdef Index copy_from(self, Walker tree, const long long[::1] order, double[::1] totals, double[::1] impurities)
    cdef inline Index _copy_test(self, Walker tree, Index node, Index test, Index n_levels) noexcept nogil
    cpdef copy_to(self, Walker tree, const double[::1] totals, const double[::1] impurities)
    @cython.locals(node=Index, depth=Index)
    cpdef Index depth(self)
    @cython.locals(test=Index)
    cdef Index child_of(self, Index node, const double[:, :] values, Index row) noexcept nogil
    @cython.locals(low=Index, high=Index, end=Index, middle=Index)
    cdef inline int _branch(self, Index test, double value) noexcept nogil
