cimport cython
from libc.math cimport nextafter

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport AS_MISSING, Index, STOP, Walker

cdef double EMPTY_BRANCH, MIN_ERRORS, ROUNDING

@cython.final
cdef class GrowingTree(Walker):
    cdef readonly Index width, n_nodes, n_tests, n_levels
    cdef readonly dict arrays
    cdef readonly bint alike
    cdef NodeState[::1] states
    cdef double[::1] sums, counts

    cpdef reserve(self, Index n_nodes, Index n_tests, Index n_levels)
    cdef void empty_node(self, Index node) noexcept nogil
    cdef Index add_nodes(self, Index count) except -1 nogil
    cdef Index add_root(self, Index size, Index depth, int seed) except -1 nogil
    cdef Index add_children(self, Index node, Index count) except -1 nogil
    cdef void bound_children(self, Index node, int direction) noexcept nogil
    cdef Index add_tests(self, Index count) except -1 nogil
    cdef Index add_levels(self, Index count) except -1 nogil
    cdef void set_threshold(self, Index test, double below, double above, int placement) noexcept nogil
    cdef void copy_node(self, Index node, GrowingTree source, Index original) noexcept nogil
    cdef double errors(self, Index node) noexcept nogil
    @cython.locals(errors=double[::1], compared=double[:, ::1], order=cython.longlong[::1], node=Index, child=Index)
    cpdef collapse(self, bint relative, bint keep_root)
    cpdef graft(self, GrowingTree other, Index node)
    cpdef replace(self, Index node, Index stray)
    cpdef append(self, GrowingTree other)

@cython.locals(order=cython.longlong[::1], length=Index, position=Index, child=Index)
cpdef breadth_first(Walker tree)

@cython.locals(copy=Walker, order=cython.longlong[::1], place=Index, child=Index, test=Index, level=Index)
cpdef gather(Walker tree, Index n_nodes, Index n_tests, Index n_levels)
