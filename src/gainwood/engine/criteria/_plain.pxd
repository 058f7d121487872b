cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef class PlainCriterion(Criterion):
    cdef object failure

    cdef double class_impurity(self, GrowingTree growing, Index node) except? -1 nogil
    cdef double leaf_value(self, double weight, double mean) except? -1 nogil
    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef double gain(self) noexcept nogil
    cdef double _gain_or_failure(self) noexcept
    cdef int raise_failure(self) except -1 nogil
