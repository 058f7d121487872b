from libc.math cimport log, log1p

from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion

cdef double TINY
cdef const double MIN_SUM

cdef class Poisson(Criterion):
    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef double gain(self) noexcept nogil
