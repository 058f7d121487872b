cimport cython
from libc.limits cimport LLONG_MAX, UINT_MAX
from libc.math cimport INFINITY, NAN
from libc.string cimport memcpy

from gainwood.model._compact cimport CompactWalker
from gainwood.model.predict._walk cimport AS_MISSING, Index, Test, Walker

ctypedef unsigned int Bits

cdef enum:
    CAREFUL = 65535  # in place of a branch
    RULE_BITS = 3
    UNDECIDED = 1  # a missing value's key, between the rules for the first child, 0, and the second, 2
    IS_ROUND = 4
    FIRST_LEVEL = 2  # the key of level 0, and the place of its bit
    LAST_LEVEL = 31
    FIRST_COLUMN = 1  # that of feature 0
    FREE_KEYS = 64
    KEYS_A_LEVEL = 4
    MAX_TABLES = 1073741824  # so that a table's place fits in a word

cdef enum:  # the kinds of a column's cells
    PRESENCE = 1  # for "is missing" tests, which either of the next two kinds serves: they hold this bit
    NUMBERS = 3
    LEVELS = 5
    MISSING = 8

cdef struct Step:
    Bits word, link

cdef struct Cell:
    Bits mask, key

@cython.locals(bits=cython.longlong, sign=cython.longlong, rising=cython.longlong, leading=cython.longlong)
cdef Bits _key_of(double value) noexcept nogil
cdef Bits _bit_of(Bits key) noexcept nogil
@cython.locals(mask=Bits, key=Bits)
cdef void write_cell(Cell* cells, Index place, double value, Index kind) noexcept nogil
@cython.locals(value=double)
cdef void write_cells(
    const double[:, :] values, Index first_row, Index n_rows, Index column, Index kind, Cell* cells, Index width
) noexcept nogil

@cython.final
cdef class Steps:
    cdef Walker tree
    cdef CompactWalker compact
    cdef const int[::1] places
    cdef bint is_compact, has_places
    cdef Index sink, tables_size, column_bits
    cdef Step[::1] steps
    cdef unsigned short[::1] tables
    cdef Index[::1] columns
    cdef unsigned char[::1] kinds

    @cython.locals(n_features=Index)
    cdef Index _n_features(self) noexcept nogil
    @cython.locals(
        test=Test, node=Index, column=Index, distance=Index, kind=Index, rule=Bits, word=Bits, last=Index
    )
    cdef _write_steps(self, unsigned char[::1] kinds)
    cdef inline void _write(self, Index node, Bits word, Index column, Index distance) noexcept nogil
    @cython.locals(test=Test, word=Bits, key=Index, listed=Index)
    cdef inline Bits _levels_word(self, Index node) noexcept nogil
    @cython.locals(test=Test, level=Index, is_dense=bint)
    cdef inline Index _last_key(self, Index node) noexcept nogil
    @cython.locals(test=Test, node=Index, table=Index, key=Index, listed=Index)
    cdef _write_tables(self)
    cdef inline Index _branch(self, Index node, Index branch) noexcept nogil
