# The records and constants of tree.py, for the compiler.

cimport cython

ctypedef Py_ssize_t Index

cdef enum:
    SHARE = -1
    STOP = -2
    AS_MISSING = -3

cdef struct Node:
    int first_child, n_children, first_test, n_tests, missing, saw_missing
    double weight, impurity

cdef struct Test:
    int feature, first_level, n_levels, unlisted
    long long low_branch
    double threshold, below, above, soft_low, soft_high, gain, agreement

cdef struct Level:
    int level, branch

cdef class Walker:
    cdef Node[::1] nodes
    cdef Test[::1] tests
    cdef Level[::1] levels

    cdef int test_branch(self, Index test, double value) noexcept nogil
    cdef int node_branch(self, Index node, const double[:, :] values, Index row) noexcept nogil
    cdef double low_share(self, Index test, double value) noexcept nogil

@cython.final
cdef class Trail:
    cdef Walker tree
    cdef const double[:, :] values
    cdef double least_share
    cdef int[::1] nodes
    cdef double[::1] shares
    cdef unsigned char[::1] ends

    @cython.locals(low=double)
    cdef Index follow(self, Index row, Index start) noexcept nogil
    cdef inline Index _append(self, Index length, Index node, double share) noexcept nogil
    cpdef blend(self, Index first_row, Index end_row, const double[:, ::1] payload, double[:, ::1] out)
    @cython.locals(best=int)
    cpdef find_heaviest(self, const long long[::1] rows, int[::1] ends)
    cpdef measure(self, long long[::1] lengths)
    cpdef record(self, long long[::1] starts, int[::1] nodes, double[::1] shares)

@cython.locals(test=Index)
cpdef add_votes(
    Walker tests, const int[:, ::1] rules, const double[:, :] values, Index first_row, Index end_row,
    double[:, ::1] totals, double[:, ::1] narrowest, double[::1] n_matches
)
