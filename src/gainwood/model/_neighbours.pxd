cimport cython
from libc.math cimport fabs, floor, ldexp, log10, logb, nextafter, rint

from gainwood.model.predict._walk cimport Index, Walker

cdef extern from "<math.h>":
    double INFINITY  # libc.math declares it a float, which inference would spread

cdef const double[::1] POWERS_OF_TEN
cdef const int MAX_EXACT_POWER
cdef int DIGITS

@cython.final
cdef class NarrowFloat:
    cdef int n_bits
    cdef double smallest, overflow, reach, low, high
    cdef bint has_below, has_above

    @cython.locals(is_near=bint)
    cdef inline void place(self, double threshold, double below, double above) noexcept nogil
    cdef void _find_edges(self, double threshold) noexcept nogil

@cython.locals(half=NarrowFloat, single=NarrowFloat, keeps_below=bint, keeps_above=bint, new_below=double, new_above=double)
cpdef withhold(Walker tree, const double[::1] steps, const unsigned char[::1] are_whole)
cdef inline double _printed_floor(double threshold, double step, bint is_whole) noexcept nogil
@cython.locals(places=Index)
cdef inline double _scale(double threshold, bint is_whole) noexcept nogil
cdef inline double _rounded_down(double value, double scale) noexcept nogil
