cimport cython
from libc.math cimport pow, sqrt

from gainwood.engine.growth._descent cimport ARRIVING, DESCENDING, Descent, REGROWING
from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.growth._summary cimport Summariser
from gainwood.model.predict._walk cimport Index

cdef double EMPTY_BRANCH, WEIGHT_SLACK
cdef const double NEARLY_ONE, DOUBTED_SHARE, MARGIN, RAISED_CHILD_SHARE, REGROWN_UNDER

@cython.final
cdef class Pessimism:
    cdef bint tempered
    cdef double confidence, z

    cpdef double charge(self, double weight, double errors) noexcept nogil
    cdef double _bound(self, double weight, double errors) noexcept nogil

@cython.final
cdef class Pruner(Descent):
    cdef Summariser summariser
    cdef Pessimism pessimism
    cdef bint raising, regrowing, complete
    cdef public bint telling
    cdef readonly list told
    cdef double[::1] sums
    cdef readonly Index regrow_at

    cdef void _add(self, Index start, Index size, double share) noexcept nogil
    cdef void _add_held(self, Index node) noexcept nogil
    cdef int _open_trial(self, Index visit, Index raised) except -1 nogil
    cdef void _clear(self) noexcept nogil
    @cython.locals(label=Index)
    cdef double _estimate(self, double weight) noexcept nogil
    cdef double _leaf_estimate(self, Index visit) noexcept nogil
    cdef void _refill(self, Index visit) noexcept nogil
    cdef double _pool(self, Index visit) noexcept nogil
    cdef inline bint _is_pooled(self, Index branch) noexcept nogil
    cdef double _try(self, Index visit, Index raised, double limit) except? -1 nogil
    @cython.locals(raised=Index)
    cdef Index _raised_child(self, Index node) noexcept nogil
    cpdef _tell(self, str action, Index visit, Index raised, double as_raised_child)
    @cython.locals(regrows=bint, cuts=bint, as_raised_child=double)
    cdef int _decide(self, Index visit) except -1 nogil
    cdef void _close(self, double estimate) noexcept nogil
    cdef int _step(self) except -1 nogil
    cpdef bint run(self, Index work) except -1
