cimport cython
from libc.math cimport log2

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._blocks cimport BlockCriterion
from gainwood.engine.criteria._criterion cimport BinSums, Criterion
from gainwood.model.predict._walk cimport Index

cdef double CHORD_SAG
cdef const double BITS_A_NAT, CACHED_TERMS, NEAREST_START

cdef class Entropy(BlockCriterion):
    cdef double scale, unscale
    cdef double[::1] parts

    cdef double gain(self) noexcept nogil
    cdef double class_impurity(self, GrowingTree growing, Index node) except? -1 nogil
    cdef inline double _pair_ceiling(self, double one, double two) noexcept nogil
    cdef double left_ceiling(self, double low) noexcept nogil
    cdef double block_ceiling(self, Index mark) noexcept nogil
    cdef void scan_rows(self, Index first, Index low, Index high) noexcept nogil
    cdef void scan_bins(self, BinSums bins, Index cut, Index end) noexcept nogil
    cdef void settle_total(self) noexcept nogil
    cdef double ceiling(self) noexcept nogil
    cdef int prepare(self, Index size) except -1 nogil
    cdef inline double _over(self, double weight) noexcept nogil
    cdef inline double _under(self, double weight) noexcept nogil
    cdef inline double _class_part(self, Index k, double left) noexcept nogil
    cdef inline double _side_part(self, double low) noexcept nogil
    cdef double _many_ceiling(self, Index mark) noexcept nogil
    @cython.locals(two=Index)
    cdef void _scan_counted_pair(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(promising=bint, part=double)
    cdef void _scan_weighted(self, Index first, Index low, Index high) noexcept nogil
    cdef inline void _scan_bins_of_pair(self, BinSums bins, Index cut, Index end) noexcept nogil
