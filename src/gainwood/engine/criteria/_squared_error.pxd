cimport cython
from libc.math cimport sqrt

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._blocks cimport block_size
from gainwood.engine.criteria._criterion cimport BinSums, Criterion, squares_gain
from gainwood.model.predict._walk cimport Index

cdef double MEAN_SLACK
cdef const double FLOOR_SLACK

cdef class SquaredError(Criterion):
    cdef double[:, ::1] marks

    cdef double loss(self, double target, double value, double weight) except? -1 nogil
    cdef int describe(self, RowStore store, GrowingTree growing, Index node) except -1 nogil
    cdef double gain(self) noexcept nogil
    cdef double mean_slack(self, double weight, double impurity) noexcept nogil
    cdef void scan_bins(self, BinSums bins, Index cut, Index end) noexcept nogil
    cdef int prepare(self, Index size) except -1 nogil
    @cython.locals(block=Index, excess=double)
    cdef void scan_sorted(self, Index first, Index count) noexcept nogil
    @cython.locals(n_marks=Index, cut=Index, absolute=double, low=double, weight=double)
    cdef Index _mark(self, Index first, Index count, Index block) noexcept nogil
    cdef void _scan(self, Index first, Index start, Index last, double low, double moment) noexcept nogil

cdef void scan_bins_by_squares(Criterion criterion, BinSums bins, Index cut, Index end, double scale) noexcept nogil
