cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.split._scan cimport WordScan
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.model.predict._walk cimport Index

cdef double CHORD_SAG
cdef const double BITS_A_NAT, NEAREST_START

cdef class ClassScan(WordScan):
    cdef const double[::1] low_terms
    cdef double scale, unscale
    cdef long long[::1] marks
    cdef double[::1] mark_sums, mark_weights, ceilings, parts

    cdef int prepare(self, Index size) except -1 nogil
    cpdef _grow(self, Index size)
    cdef inline double _over(self, double weight) noexcept nogil
    cdef inline double _under(self, double weight) noexcept nogil
    cdef inline double _class_part(self, Index k, double left) noexcept nogil
    cdef inline double _side_part(self, double low) noexcept nogil
    cdef inline double _pair_ceiling(self, double one, double two) noexcept nogil
    cdef inline double _entropy_pair_ceiling(self, double one, double two) noexcept nogil
    cdef double _left_ceiling(self, double low) noexcept nogil
    cdef double ceiling(self) noexcept nogil
    @cython.locals(block=Index, varies=bint)
    cdef void search(self, Index first, Index count) noexcept nogil
    @cython.locals(n_marks=Index, end=Index, best=Index)
    cdef Index _mark(self, Index first, Index count, Index block) noexcept nogil
    cdef inline void _load(self, Index mark) noexcept nogil
    cdef inline double _block_ceiling(self, Index mark) noexcept nogil
    cdef double _entropy_block_ceiling(self, Index mark) noexcept nogil
    cdef double _gini_block_ceiling(self, Index mark) noexcept nogil
    cdef inline void _scan(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(two=Index)
    cdef void _scan_counted_pair(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(promising=bint, part=double)
    cdef void _scan_entropy(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(promising=bint, part=double)
    cdef void _scan_gini_pair(self, Index first, Index low, Index high) noexcept nogil
    @cython.locals(promising=bint, part=double)
    cdef void _scan_gini(self, Index first, Index low, Index high) noexcept nogil
