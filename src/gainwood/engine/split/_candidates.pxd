cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport AS_MISSING, Index, Level, STOP

@cython.final
cdef class SplitCandidates:
    cdef ParamsStruct params
    cdef Feature[::1] features
    cdef Candidate[::1] best
    cdef Level[::1] levels
    cdef int[::1] entered, shuffled, drawn_at, constant_from
    cdef readonly Index n_entered
    cdef Index n_opened, n_drawn, next_node
    cdef Word seed
    cdef readonly bint exhaustive
    cdef bint any_varies
    cdef readonly double needed
    cdef readonly object entries
    cdef public double[:, :] figures

    cdef void forget(self) noexcept nogil
    @cython.locals(count=Index, draws=bint, may_vary=bint, opened=int)
    cdef void open(self, GrowingTree growing, Index node) noexcept nogil
    @cython.locals(other=Index)
    cdef inline Index _draw(self) noexcept nogil
    cdef bint draw_another(self) noexcept nogil
    cdef double least_gain(self, double tolerance) noexcept nogil
    @cython.locals(n_listed=Index)
    cdef void list_levels(self, Index feature, Bins bins) noexcept nogil
    @cython.locals(n_low=Index, two_way=bint)
    cdef int write_test(self, GrowingTree growing, Index node, Index feature) except -1 nogil
    cdef inline void _place_threshold(self, GrowingTree growing, Index test, Index feature) noexcept nogil
    cdef double net_gain(self, Index feature) noexcept nogil

cdef Word next_seed(Word seed, Word salt) noexcept nogil
