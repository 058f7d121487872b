cimport cython
from libc.math cimport NAN, log2, rint

from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.split._levels cimport Bins
from gainwood.engine.split._subsets cimport least_branch_at
from gainwood.engine._params cimport *
from gainwood.engine.columns._source cimport ColumnSource
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.engine.selectors._selector cimport Selector
from gainwood.model.predict._walk cimport AS_MISSING, Index

cdef double WEIGHT_SLACK
cdef const double SIDE_SHARE, MAX_SIDE, MIN_BRANCH

@cython.final
cdef class Splitter:
    cdef ParamsStruct params
    cdef SplitCandidates candidates
    cdef ColumnSource counted, scanned
    cdef Criterion criterion
    cdef Bins bins
    cdef readonly Selector selector
    cdef double[::1] node_sums
    cdef double weight, impurity, tolerance, best, least_branch, min_branch_share
    cdef bint partial, thorough, racing, scores_missing, screens, by_gain_alone

    cdef double tolerance_at(self, GrowingTree growing, Index node) noexcept nogil
    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    cdef int score(self, GrowingTree growing, Index node, Index first, Index end) except -1 nogil
    cdef int settle(self, GrowingTree growing, Index node) except -1 nogil
    cdef int write_test(self, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef inline void _note_values(self, ColumnSource source, Index feature) noexcept nogil
    cdef int _screen(self, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef int _screen_in(self, ColumnSource source, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef bint _has_test(self, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef inline void _select(self, ColumnSource source, Index feature) noexcept nogil
    cdef inline int _score_column(self, Index feature) except -1 nogil
    cdef int _score_in(self, ColumnSource source, Index feature) except -1 nogil
    cdef inline int _search(self, ColumnSource source, Index feature) except -1 nogil
    cpdef score_columns(self, GrowingTree growing, Index node, Index first, Index end)
    cpdef int open_column(self, GrowingTree growing, Index node, Index feature) except -1 nogil
    @cython.locals(source=ColumnSource)
    cpdef double gain_at(self, Index feature, Index cut) except -1
    cdef void _count_all(self) noexcept nogil
    cdef double _count(self, ColumnSource source, Index count) noexcept nogil
    cdef inline bint _limit_rows(self, Index count) noexcept nogil
    cdef void _record_cut(self, Index feature, Index cut, int missing) noexcept nogil
    cdef int _two_way_cut(self, ColumnSource source, Index feature) except -1 nogil
    cdef inline int _try_side(self, ColumnSource source, Index feature, Index count, int side) except -1 nogil
    cdef int _cut_beside_missing(self, ColumnSource source, Index feature) except -1 nogil
    @cython.locals(n_cuts=Index)
    cdef int _penalised_cut(self, ColumnSource source, Index feature) except -1 nogil
    @cython.locals(n_large=Index, n_branches=Index, n_listed=Index, verdict=int)
    cdef int _level_test(self, ColumnSource source, Index feature) except -1 nogil
    @cython.locals(length=Index)
    cdef int _median_subset(self, ColumnSource source, Index count) except -1 nogil
