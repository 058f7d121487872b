cimport cython

from gainwood.engine.split._candidates cimport SplitCandidates, next_seed
from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.split._splitter cimport Splitter
from gainwood.engine.columns._ranked cimport RankedColumns
from gainwood.engine.columns._partitioner cimport ColumnMover, Partitioner, RowStore
from gainwood.engine.growth._summary cimport Summariser
from gainwood.engine.split._surrogates cimport Surrogates
from gainwood.engine.split._twigs cimport TwigSplitter
from gainwood.model.predict._walk cimport AS_MISSING, Index, SHARE, STOP

cdef const Index WIDE_TEST, LARGE_NODE, LOPSIDED
cdef const double LIGHT_ROW
cdef double ROUNDING
cdef int HEAVIER_BRANCH

@cython.final
cdef class Grower:
    cdef ParamsStruct params
    cdef readonly GrowingTree growing
    cdef readonly RowStore store
    cdef readonly SplitCandidates candidates
    cdef readonly Partitioner partitioner
    cdef readonly Splitter splitter
    cdef readonly ColumnMover mover
    cdef RankedColumns ranked
    cdef int[::1] level_branches
    cdef Summariser summariser
    cdef Surrogates surrogates
    cdef const double[:, :] values
    cdef const double[::1] inverse_class_weight
    cdef long long[::1] stack
    cdef Index n_open, top
    cdef Index twig_rows
    cdef bint subtracts, restates_gain, sorts_targets, in_twig
    cdef TwigSplitter twigs
    cdef readonly double settled
    cdef readonly object sorted_columns

    cpdef Index add_root(self, Index size, Index depth, int seed=*) except -1
    cpdef restart(self, Summariser summariser)
    @cython.locals(before=Index)
    cpdef Index spare_rows(self)
    cpdef tuple hand_over(self, Grower other)
    cpdef take_back(self, list nodes)
    cdef int _push(self, Index node) except -1 nogil
    cpdef list take_open(self)
    cpdef bint run(self, Index work) except -1
    @cython.locals(low_is_open=bint)
    cdef void _pass_on_counts(self, Index node) noexcept nogil
    cpdef open_candidates(self, Index node)
    cpdef double propose(self, Index node) except? -1
    cpdef bint divide_rows(self, Index node) except -1
    cpdef finish(self, Index node)
    cdef bint _settle(self, Index node) except -1 nogil
    cpdef Index try_test(self, Index node, Index feature) except -1
    @cython.locals(branch=int, level=Word)
    cdef Index _route_known(self, Index node) noexcept nogil
    @cython.locals(n_missing=Index, is_missing=int)
    cdef Index _route_by_rank(self, Index test, int last_low) noexcept nogil
    @cython.locals(has_surrogates=bint)
    cdef int _route_missing(self, Index node, Index n_known) except -1 nogil
    @cython.locals(low=double, high=double)
    cdef int _heavier_branch(self) noexcept nogil
    @cython.locals(drops_light=bint)
    cdef void _share(self, Index node, Index n_known) noexcept nogil
    @cython.locals(last=Index)
    cdef Index _count_branches(self, Index node) noexcept nogil
    @cython.locals(needed=bint, moves_columns=bint, largest=Index)
    cdef bint _divide_rows(self, Index node) except -1 nogil
    cdef int _finish(self, Index node) except -1 nogil
    cdef inline void _restate_gain(self, Index node, Index low, Index high) noexcept nogil
