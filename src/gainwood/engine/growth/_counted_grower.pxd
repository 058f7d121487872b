cimport cython

from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.engine.columns._counted cimport HistogramColumns
from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.split._levels cimport Bins
from gainwood.engine._params cimport *
from gainwood.engine.split._splitter cimport Splitter
from gainwood.engine.growth._summary cimport Summariser
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport AS_MISSING, Index

@cython.final
cdef class CountedGrower:
    cdef readonly GrowingTree growing
    cdef Splitter splitter
    cdef Summariser summariser
    cdef SplitCandidates candidates
    cdef Bins bins
    cdef Criterion criterion
    cdef HistogramColumns source

    cpdef Index add_root(self, double centre) except -1
    @cython.locals(is_pure=bint)
    cpdef describe(self, Index node, const double[::1] totals, const double[::1] extremes)
    cpdef bint may_split(self, Index node)
    cpdef double propose(self, Index node, const double[:, ::1] counts) except? -1
    @cython.locals(goes_high=cython.uchar[::1], larger_low=bint, branch=int)
    cpdef divide(self, Index node)
    @cython.locals(length=Index)
    cdef void _sketch_child(self, Index node, int branch) except *
