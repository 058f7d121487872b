cimport cython

from gainwood.engine._params cimport Word
from gainwood.model.predict._walk cimport Index

cdef enum:
    ROW_MASK = (1 << 26) - 1

cdef class Stumps:
    cdef Word[::1] words, tags, totals, rests
    cdef const Word[::1] weights
    cdef const int[::1] classes
    cdef const Word[:, ::1] rewards
    cdef Index n_classes
    cdef bint pairwise
    cdef Word low_stake, high_stake, low_errors, high_errors

    cdef Word stake(self, Index row) noexcept nogil
    cdef void part(self, Index first, Index count, Index cut) noexcept nogil
    cdef void leaves(self) noexcept nogil
    @cython.locals(
        low=Word, high=Word, low_majority=Word, high_majority=Word, low_at_cut=Word, high_at_cut=Word, last=Word, mask=Word
    )
    cdef void scan(self, Index first, Index count) noexcept nogil
    @cython.locals(best=Word, majority=Word, last=Word)
    cdef Word scan_side(self, Index first, Index count, Index side, Word target) noexcept nogil
