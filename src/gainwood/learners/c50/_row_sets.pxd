cimport cython

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index

cdef enum:
    ROWS_A_WORD = 62
    N_PREFIXES = 64

cdef const Word FULL, ODD_BITS, ODD_PAIRS, ODD_NIBBLES

cdef Word count_bits(Word bits) noexcept nogil
cdef Word lowest_bit(Word bits) noexcept nogil

@cython.final
cdef class RowSets:
    cdef const double[:, :] values
    cdef object sorted_rows
    cdef const int[::1] order, places
    cdef dict prefixes
    cdef readonly Index n_words
    cdef Index stride

    @cython.locals(low=Index, high=Index, middle=Index)
    cdef Index _count_up_to(self, Index feature, const int[::1] rows, double value) noexcept nogil
    cdef void _flip_each(self, const int[::1] rows, Index one, Index other, Word[::1] bits) noexcept nogil
    @cython.locals(k=Index)
    cdef _prefixes_of(self, Index feature, const int[::1] rows)
    @cython.locals(rows=cython.int[::1], prefixes=cython.longlong[:, ::1], low=Index, high=Index)
    cdef _flip(self, Index feature, double above, double up_to, Word[::1] bits)
    @cython.locals(before=Index)
    cpdef find_failing(self, Index feature, double threshold, bint high, const unsigned char[::1] levels, Word[::1] bits)
    @cython.locals(rows=cython.int[::1], count=Index, rest=Word)
    cpdef rows_outside(self, const Word[::1] bits)
