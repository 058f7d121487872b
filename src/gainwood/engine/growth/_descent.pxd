cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport AS_MISSING, Index, STOP

cdef enum:
    ARRIVING, DESCENDING, REGROWING

cdef struct Visit:
    long long node, start, length, n_missing, first_branch, next_branch, top, stage, second_pass, unit
    double as_leaf, as_tree

cdef struct Branch:
    long long start, length
    double share, weight

cdef class Descent:
    cdef ParamsStruct params
    cdef GrowingTree growing
    cdef Feature[::1] features
    cdef const double[:, :] values
    cdef const unsigned short[:, ::1] ranks
    cdef const long long[::1] n_values
    cdef const int[::1] classes
    cdef const double[::1] inverse_class_weight
    cdef bint adding, costed
    cdef Visit[::1] visits
    cdef Branch[::1] branches
    cdef int[::1] rows, keys, spare_rows, level_branches
    cdef double[::1] weights, spare_weights
    cdef Index n_visits, work

    cdef int _open(self, Index node, Index start, Index size, Index top, Index first_branch) except -1 nogil
    cdef int _reserve(self, Index size) except -1 nogil
    cdef int _partition(self, Index visit) except -1 nogil
    @cython.locals(lowest=int)
    cdef bint _look_up(self, Index visit) noexcept nogil
    @cython.locals(low=Index, high=Index, missing=Index, n_high=Index, n_missing=Index)
    cdef void _partition_two_ways(self, Index visit) noexcept nogil
    cdef void _partition_many_ways(self, Index visit) noexcept nogil
    @cython.locals(n_children=Index, count=Index)
    cdef int _add_leaves(self, Index visit) except -1 nogil
    @cython.locals(weight=double)
    cdef void _weigh(self, Index visit) noexcept nogil
    cdef int _descend(self, Index visit) except -1 nogil
