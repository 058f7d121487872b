cimport cython
from libc.math cimport log

from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef double ROUNDING, TINY

cdef class Rate(Criterion):
    cdef double prior_events, prior_exposure

    cdef double leaf_value(self, double weight, double mean) except? -1 nogil
    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef double mean_slack(self, double weight, double impurity) noexcept nogil
    cdef double gain(self) noexcept nogil
    cdef double ceiling(self) noexcept nogil
    @cython.locals(cut=Index)
    cdef void scan_sorted(self, Index first, Index count) noexcept nogil
