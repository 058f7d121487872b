from libc.math cimport log1p, log2

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index

cdef const Index FLOOR_MARGIN
cdef const double MIN_SUM

cdef class Criterion:
    cdef int kind, direction
    cdef bint regression, whole, in_step
    cdef const double[::1] terms
    cdef Index width, n_present, first_cut, last_cut, cut
    cdef int[::1] present
    cdef double[::1] total, left
    cdef double weight, impurity, base, mean, lower, upper, tolerance, bar, lead, low_weight

    cdef double term(self, double weight) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef double left_weight(self) noexcept nogil
    cdef double left_entropy(self) noexcept nogil
    cdef void settle_total(self) noexcept nogil
    cdef double gain(self) noexcept nogil
    cdef double ceiling(self) noexcept nogil
    cdef inline double _regression_gain(self) noexcept nogil
    cdef void start_search(self, double lead) noexcept nogil
    cdef void raise_floor(self, double gain) noexcept nogil
    cdef bint in_order(self, double low_value, double high_value) noexcept nogil
    cdef void offer_left(self, Index cut) noexcept nogil
    cdef void offer(self, Index cut, double gain, double low_weight) noexcept nogil
