cimport cython

from gainwood.engine._params cimport *
from gainwood.learners.small._histograms cimport Histograms
from gainwood.learners.small._tests cimport TestFinder
from gainwood.model._walk cimport Index

cdef Index CELLS_A_CHECK, MOST_BINS
cdef double ROUNDING

cdef struct Tried:
    int column, cut
    long long first_side
    double gain, expected

@cython.final
cdef class Search:
    cdef TestFinder finder
    cdef Histograms counts
    cdef object check
    cdef readonly tuple arrays
    cdef readonly Index n_tests
    cdef Index budget, max_depth, forced, n_sides, n_plans, work
    cdef double least_gain
    cdef double[:, ::1] losses
    cdef int[:, ::1] choices, plans, shortlists
    cdef int[::1] widths
    cdef double[::1] gains
    cdef Tried[::1] tests
    cdef unsigned char[::1] sides

    cdef int _reserve(self) except -1
    @cython.locals(length=Index)
    cpdef tuple run(self, list widths, double least_gain)
    @cython.locals(length=Index, is_free=bint)
    cdef Index _solve(self, Index slot, Index start, Index end, bint wide, double lower, double upper) except -1 nogil
    cdef inline bint _is_last(self, Index depth) noexcept nogil
    cdef Index _score_columns(self, bint is_free) noexcept nogil
    @cython.locals(best=Index)
    cdef Index _best_column(self) noexcept nogil
    cdef Index _record(self, Index column, Index only_cut) except -2 nogil
    cdef inline int _make_room(self) except -1 nogil
    @cython.locals(count=Index, later=Index, test=Index, column=Index, cut=Index)
    cdef Index _shortlist(self, Index depth, Index first, bint is_free) except -1 nogil
    cdef bint _is_listed(self, Index test, Index depth, Index count) noexcept nogil
    @cython.locals(by_bin=bint, smaller=Index, rises=bint, falls=bint)
    cdef Index _try(
        self, Index test, Index slot, Index start, Index end, bint wide, Index length, double lower, double upper
    ) except -1 nogil
    @cython.locals(best=Index, share=Index, size=Index, least=double, loss=double)
    cdef Index _join(self, Index test, Index slot, Index length, Index n_low, Index n_high) except -1 nogil
