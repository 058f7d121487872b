cimport cython
from libc.math cimport pow, sqrt

from gainwood.engine._draft cimport Draft
from gainwood.engine._rules cimport *
from gainwood.engine._summary cimport Summariser
from gainwood.model._walk cimport AS_MISSING, Index, STOP

cdef enum:
    ARRIVING, DESCENDING, REGROWING

cdef struct Visit:
    long long node, start, length, n_missing, first_branch, next_branch, top, stage, second_pass
    double as_leaf, as_tree

cdef struct Branch:
    long long start, length
    double share, weight

@cython.final
cdef class Pessimism:
    cdef bint as_c50
    cdef double confidence, z

    cpdef double charge(self, double weight, double errors) noexcept nogil
    cdef double _bound(self, double weight, double errors) noexcept nogil

@cython.final
cdef class Pruner:
    cdef Rules rules
    cdef Draft draft
    cdef Summariser summariser
    cdef Pessimism pessimism
    cdef Feature[::1] features
    cdef const double[:, :] values
    cdef const int[::1] classes
    cdef const double[::1] plain
    cdef bint raising, regrowing, complete, adding, costed
    cdef public bint telling
    cdef readonly list told
    cdef Visit[::1] visits
    cdef Branch[::1] branches
    cdef int[::1] rows, keys, spare_rows, level_branches
    cdef double[::1] weights, spare_weights, sums
    cdef Index n_visits, work
    cdef readonly Index regrow_at

    cdef int _open(self, Index node, Index start, Index size, Index top, Index first_branch) except -1 nogil
    cdef void _add(self, Index start, Index size, double share) noexcept nogil
    cdef void _add_held(self, Index node) noexcept nogil
    cdef int _reserve(self, Index size) except -1 nogil
    cdef int _open_trial(self, Index visit, Index heir) except -1 nogil
    cdef void _clear(self) noexcept nogil
    @cython.locals(label=Index)
    cdef double _estimate(self, double weight) noexcept nogil
    cdef double _leaf_estimate(self, Index visit) noexcept nogil
    cdef void _refill(self, Index visit) noexcept nogil
    cdef int _deal(self, Index visit) except -1 nogil
    @cython.locals(lowest=int, value=double)
    cdef bint _look_up(self, Index visit) noexcept nogil
    @cython.locals(low=Index, high=Index, missing=Index, n_high=Index, n_missing=Index)
    cdef void _deal_two_ways(self, Index visit) noexcept nogil
    cdef void _deal_many_ways(self, Index visit) noexcept nogil
    @cython.locals(n_children=Index, count=Index)
    cdef int _add_leaves(self, Index visit) except -1 nogil
    cdef void _weigh(self, Index visit) noexcept nogil
    cdef double _pool(self, Index visit) noexcept nogil
    cdef inline bint _is_pooled(self, Index branch) noexcept nogil
    cdef int _descend(self, Index visit) except -1 nogil
    cdef double _try(self, Index visit, Index heir, double limit) except? -1 nogil
    @cython.locals(heir=Index)
    cdef Index _heir(self, Index node) noexcept nogil
    cpdef _tell(
        self, Index node, Index heir, double as_leaf, double as_tree, double as_heir, bint raises, bint regrows
    )
    @cython.locals(regrows=bint, as_heir=double)
    cdef int _decide(self, Index visit) except -1 nogil
    cdef void _close(self, double estimate) noexcept nogil
    cdef int _step(self) except -1 nogil
    cpdef bint run(self, Index work) except -1
