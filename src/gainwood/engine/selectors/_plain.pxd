cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.columns._source cimport ColumnSource
from gainwood.engine.selectors._selector cimport Selector
from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.model.predict._walk cimport Index

cdef class PlainSelector(Selector):
    cdef object problem, store
    cdef list ranking

    cdef int test_column(self, ColumnSource source, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef _test_rows(self, Index start, Index size, Index feature)
    cdef Index choose(self, double weight, double tolerance) except -2 nogil
    cdef _rank_columns(self)
    cdef Index choose_next(self) noexcept nogil
