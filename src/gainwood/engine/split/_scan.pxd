cimport cython
from libc.math cimport fabs

from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.split._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef class WordScan(Criterion):
    cdef RowStore store
    cdef Word[::1] words
    cdef Index start, label
    cdef bint unit, sieves, may_skip
    cdef double fuzz

    @cython.locals(step=Index)
    cdef Index run_end(self, Index position, Index limit) noexcept nogil
    @cython.locals(n_second=Word, counts=Word, bit=Word)
    cdef void add(self, Index first, Index end) noexcept nogil
    cdef int prepare(self, Index size) except -1 nogil
    cdef double reach(self, Index first) noexcept nogil
    cdef void search(self, Index first, Index count) noexcept nogil
