cimport cython
from libc.math cimport erfc, exp, expm1, log, log1p, sqrt

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.columns._ranked cimport RankedColumns
from gainwood.engine.columns._sorted cimport SortedColumns
from gainwood.engine.columns._source cimport ColumnSource
from gainwood.engine.selectors._selector cimport Selector
from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport Index

cdef int NOT_SIGNIFICANT
cdef const Index STATISTIC, DF, UNADJUSTED, ADJUSTED
cdef const double P_TIE, RELATIVE_TIE, LOG_GAMMA_3_2

cpdef double chi_square_tail(double statistic, Index df) noexcept nogil

cdef class LeastPValue(Selector):
    cdef RowStore store
    cdef double[::1] sums, products
    cdef double[::1] level_scores
    cdef double alpha, squares, target_squares, lowest, span
    cdef Index start, end, first_choice

    cdef int test_column(self, ColumnSource source, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef inline double _score_of(self, Index feature, double value) noexcept nogil
    cdef inline double _scaled(self, Index feature, double value) noexcept nogil
    cdef void _add_bins(self, RankedColumns source, Index feature) noexcept nogil
    @cython.locals(k=Index, value=double)
    cdef void _add_rows(self, SortedColumns source, Index feature) noexcept nogil
    cdef inline bint _is_known(self, ColumnSource source, Index feature, Index row) noexcept nogil
    cdef inline bint _has_rank(self, RankedColumns source, Index feature, Index row) noexcept nogil
    cdef double _known_target_squares(self, ColumnSource source, Index feature) noexcept nogil
    @cython.locals(n_groups=Index, n_classes=Index)
    cdef void _test_number(self, Bins bins, Index feature) noexcept nogil
    @cython.locals(n_classes=Index)
    cdef void _test_levels(self, Bins bins, Index feature) noexcept nogil
    cdef double _between_levels(self, Bins bins, Index k, double weight) noexcept nogil
    cdef void _record(self, Index feature, double weight, double association, Index df) noexcept nogil
    @cython.locals(n_tested=Index, p_value=double)
    cdef Index choose(self, double weight, double tolerance) except -2 nogil
    cdef Index choose_next(self) noexcept nogil
    @cython.locals(chosen=Index, best_statistic=double, least=double, p_value=double)
    cdef Index _most_significant(self, Index left_out) noexcept nogil
