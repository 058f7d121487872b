cimport cython
from libc.math cimport ceil, sqrt

from gainwood.engine.split._levels cimport Bins
from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion, squares_gain
from gainwood.model.predict._walk cimport Index

cdef double ORDER_CHARGE, ROUNDING
cdef const Index MAX_ORDERS, MAX_TRIALS, AXIS_ROUNDS

cdef double least_branch_at(double node_weight, double share, double least) noexcept nogil

cdef class Subsets(Bins):
    cdef double least_branch, min_branch_share
    cdef Index n_rows, low_rows
    cdef bint tries_every_subset, divides_by_class_share
    cdef unsigned char[::1] is_low
    cdef double[::1] axis, next_axis

    cdef int group(self, double node_weight) noexcept nogil
    cdef void _divide_with_first_low(self) noexcept nogil
    @cython.locals(step=Word, bin=Index, moved=Word, best_moved=Word)
    cdef void _try_all_beside_first(self) noexcept nogil
    cdef void _divide(self) noexcept nogil
    cdef int group_pair(self, double weight, double part, double impurity, double tolerance) noexcept nogil
    @cython.locals(length=Index, low_rows=Index, best=double, bin=Index)
    cdef inline void _pair_prefix(self, double weight, double part, double tolerance) noexcept nogil
    cdef void _empty(self) noexcept nogil
    cdef void _move(self, Index bin) noexcept nogil
    cdef double _score(self) noexcept nogil
    cdef void _keep(self, double gain) noexcept nogil
    cdef void _order_by(self, Index k) noexcept nogil
    @cython.locals(length=Index)
    cdef double _best_prefix(self) noexcept nogil
    @cython.locals(step=Word, bin=Index)
    cdef void _try_all(self) noexcept nogil
    cdef void _search_many(self) noexcept nogil
    @cython.locals(best=Index)
    cdef void _improve(self) noexcept nogil
    cdef void _find_axis(self) noexcept nogil
