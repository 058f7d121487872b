cimport cython
from libc.math cimport INFINITY

from gainwood.model.predict._walk cimport AS_MISSING, Index, STOP, Test, Walker

cdef enum:
    FEATURE = 4  # places in a step, counted in integers
    SLOTS = 6
    CUT_SIZE = 4  # of a threshold's step, in floats
    BUSY = 8  # if one row in this many meets a column's tests, most of its cache lines are needed
    FREE_SLOTS = 64
    SLOTS_A_LEVEL = 4
    MAX_JUMPS = 2147483647

@cython.final
cdef class Steps:
    cdef Walker tree
    cdef Index n_nodes
    cdef bint has_levels
    cdef int[::1] entries, integers
    cdef Index[::1] busy_columns
    cdef double[::1] floats

    cdef int jump(self, Index node, Index branch) noexcept nogil
    @cython.locals(n_inner=Index, node=Index)
    cdef Index _list_inner(self, int[::1] inner)
    @cython.locals(n_levels=Index, top=Index)
    cdef inline Index _top(self, Index test) noexcept nogil
    cdef inline bint _is_soft(self, Index test) noexcept nogil
    @cython.locals(size=Index, top=Index, n_features=Index)
    cdef tuple _place(self, const int[::1] inner)
    @cython.locals(own=Test, node=Index, place=Index, careful=int, top=Index, low=int, high=int)
    cdef _pack(self, const int[::1] inner, double[::1] traffic)
    cdef inline void _write(self, Index node, Index place, double threshold, int low, int high) noexcept nogil
    @cython.locals(slots=Index, slot=Index, listed=Index)
    cdef inline void _write_levels(self, Index node, Index place, Index test, Index top) noexcept nogil
