cimport cython

from gainwood.engine._params cimport Word
from gainwood.learners.optimal._stumps cimport ROW_MASK, Stumps
from gainwood.learners.optimal._plans cimport LEAF, SOME_STUMP
from gainwood.model.predict._walk cimport Index

@cython.final
cdef class Search:
    cdef Stumps stumps
    cdef const int[:, ::1] ranks
    cdef const unsigned char[::1] stop
    cdef Index n_views, n_rows
    cdef Word[::1] words, enough
    cdef Word[:, ::1] positions, stakes, lows, highs, queue, singles
    cdef Word[:, :, ::1] plans, view_errors
    cdef readonly Index count

    cpdef Word solve(self, Index depth, Word budget)
    cpdef Word search_view(self, Index view, Index depth, Word shallower, Word budget, Word enough)
    cdef inline Index _first(self, Index level, Index view) noexcept nogil
    @cython.locals(best=Word, view=Index)
    cdef Word _solve_one(self, Index level, Index count, bint placing) noexcept nogil
    @cython.locals(best_view=Index, view=Index, best=Word, shallower=Word)
    cdef Word _solve(self, Index level, Index count, Index depth, Word budget) noexcept nogil
    @cython.locals(n_cuts=Index, stake=Word)
    cdef Index _list_cuts(self, Index level, Index count, Index view) noexcept nogil
    @cython.locals(head=Index, tail=Index, a=Index, b=Index, first=Index, last=Index, cut=Index, total=Word)
    cdef Word _search(self, Index level, Index count, Index view, Index depth, Word shallower, Word best) noexcept nogil
    @cython.locals(low=Word, high=Word, low_view=Index, high_view=Index, other=Index)
    cdef Word _try_stumps(self, Index level, Index count, Index view, Index a, Index cut, Index b) noexcept nogil
    @cython.locals(budget=Word, errors=Word, side=Index, total=Word, exact=bint)
    cdef Word _try_subtrees(
        self, Index level, Index count, Index view, Index depth, Index a, Index cut, Index b, Word best
    ) noexcept nogil
    @cython.locals(target=Index)
    cdef Index _descend(self, Index level, Index count, Index view, Word rank, Index side) noexcept nogil
    cdef void _copy_plan(self, Index source, Index target, Index at, Index length) noexcept nogil
