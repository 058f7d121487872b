cimport cython

from gainwood.model.predict._walk cimport AS_MISSING, SHARE, STOP, Index, Walker

cdef int _refuse(Index place, str problem) except -1
cdef bint _is_finite(double number) noexcept
cdef bint _is_within(Index first, Index length, Index size) noexcept
cdef bint _is_level_route(Index route, Index n_branches) noexcept

@cython.locals(node=Index, first=Index, n_children=Index, child=Index, missing=Index, total=double)
cpdef check_branches(Walker tree, int[::1] n_parents)

@cython.locals(
    node=Index, k=Index, largest=double, weight=double, total=double, rates=double,
    negative=bint,
)
cpdef check_numbers(
    Walker tree, const double[:, :] weights, const double[:, :] counts, const double[:, :] values,
    bint has_classes
)

@cython.locals(owner=Index, test=Index, first=Index, feature=Index, n_listed=Index)
cpdef check_tests(
    Walker holder, const int[:] first_tests, const int[:] n_tests, const int[:] n_branches,
    const long long[::1] n_declared, int[::1] owners
)

@cython.locals(threshold=double, low=double, high=double)
cdef int _check_threshold(Walker holder, Index test, Index owner, Index n_branches) except -1

@cython.locals(first=Index, entry=Index, level=Index, previous=Index)
cdef int _check_level_map(Walker holder, Index test, Index owner, Index n_branches, Index n_declared) except -1
