cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.columns._histograms cimport NodeHistograms
from gainwood.learners.auto._split_finder cimport SplitFinder
from gainwood.model.predict._walk cimport Index

cdef Index CELLS_A_CHECK, MAX_BINS
cdef double ROUNDING

cdef struct Tried:
    int column, cut
    long long first_side
    double gain, expected

@cython.final
cdef class Search:
    cdef SplitFinder finder
    cdef NodeHistograms histograms
    cdef object check
    cdef readonly tuple arrays
    cdef readonly Index n_tests
    cdef Index budget, max_depth, forced, n_sides, n_plans, work, width
    cdef double min_gain, price
    cdef double[:, ::1] losses
    cdef int[:, ::1] choices, plans, shortlists
    cdef int[::1] lengths
    cdef double[::1] gains
    cdef Tried[::1] tests
    cdef unsigned char[::1] sides

    cdef int _reserve(self) except -1
    @cython.locals(n_rows=Index)
    cpdef tuple run(self, Index width, double min_gain, double price)
    @cython.locals(best=Index, greedy=Index, test=Index, is_free=bint, best_loss=double, loss=double)
    cdef int _solve(self, Index slot, Index start, Index end, bint looks_ahead, double lower, double upper) except -1 nogil
    cdef inline bint _is_last(self, Index depth) noexcept nogil
    cdef Index _score_columns(self, bint is_free) noexcept nogil
    @cython.locals(best=Index)
    cdef Index _best_column(self) noexcept nogil
    cdef Index _record(self, Index column, Index only_cut) except -2 nogil
    cdef inline int _make_room(self) except -1 nogil
    @cython.locals(count=Index, later=Index, test=Index, column=Index, cut=Index)
    cdef Index _shortlist(self, Index depth, Index first, bint is_free) except -1 nogil
    cdef bint _is_listed(self, Index test, Index depth, Index count) noexcept nogil
    cdef inline bint _are_same(self, Index test, Index other) noexcept nogil
    @cython.locals(by_bin=bint, low=Index, high=Index, between=double, charge=double)
    cdef double _try(
        self, Index test, Index slot, Index start, Index end, bint looks_ahead, double lower, double upper
    ) except? -1 nogil
    @cython.locals(size=Index, least_loss=double)
    cdef double _priced_loss(self, Index slot) noexcept nogil
    @cython.locals(best=Index, share=Index, size=Index, n_low=Index, n_high=Index, least_loss=double, loss=double)
    cdef int _join(self, Index test, Index slot, double charge) except -1 nogil
