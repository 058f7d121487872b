from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.criteria._criterion cimport Criterion, squares_gain
from gainwood.engine.criteria._gini cimport gini_impurity
from gainwood.model.predict._walk cimport Index

cdef double ROUNDING

cdef class ChiSquare(Criterion):
    cdef double class_impurity(self, GrowingTree growing, Index node) except? -1 nogil
    cdef double gain(self) noexcept nogil
