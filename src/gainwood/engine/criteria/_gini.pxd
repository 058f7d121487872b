cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._blocks cimport BlockCriterion
from gainwood.engine.criteria._criterion cimport BinSums, Criterion, squares_gain
from gainwood.engine.criteria._squared_error cimport scan_bins_by_squares
from gainwood.model.predict._walk cimport Index

cdef double gini_impurity(GrowingTree growing, Index node) noexcept nogil

cdef class Gini(BlockCriterion):
    cdef double gain(self) noexcept nogil
    cdef double class_impurity(self, GrowingTree growing, Index node) except? -1 nogil
    cdef inline double _pair_ceiling(self, double one, double two) noexcept nogil
    cdef double left_ceiling(self, double low) noexcept nogil
    cdef double block_ceiling(self, Index mark) noexcept nogil
    cdef void scan_rows(self, Index first, Index low, Index high) noexcept nogil
    cdef void scan_bins(self, BinSums bins, Index cut, Index end) noexcept nogil
    @cython.locals(promising=bint, part=double)
    cdef void _scan_pair(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(promising=bint)
    cdef void _scan_many(self, Index first, Index low, Index high) noexcept nogil
    cdef inline void _scan_bins_of_many(self, BinSums bins, Index cut, Index end) noexcept nogil
