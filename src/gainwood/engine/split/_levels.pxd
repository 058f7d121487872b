cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport BinSums, Criterion
from gainwood.model.predict._walk cimport Index

cdef const Index SHORT_RUN
cdef double PRIOR_ROWS, MIN_REAL

cdef class Bins(BinSums):
    cdef Criterion criterion
    cdef ParamsStruct params
    cdef Index n_children
    cdef int[::1] levels, branches, order, spare
    cdef double[::1] keys
    cdef bint needs_split_terms
    cdef double gain, penalty, split_terms

    cdef void load(self, Index bin) noexcept nogil
    cdef void shift(self, Index bin, double sign) noexcept nogil
    cdef void shrink(self, double error) noexcept nogil
    @cython.locals(run=Index, low=Index, high=Index, hole=Index)
    cdef void sort(self, Index count, double slack) noexcept nogil
    cdef void keep_apart(self) noexcept nogil
    cdef int group(self, double node_weight) noexcept nogil
    cdef int group_pair(self, double weight, double part, double impurity, double tolerance) noexcept nogil
