cimport cython
from libc.math cimport NAN

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index

cdef double MAX_WHOLE

@cython.locals(highest=int, level=int, n_missing=Index, is_missing=bint)
cpdef tuple rank_levels(const double[:] values, unsigned short[::1] ranks)

@cython.locals(
    rank_of=cython.ushort[::1], origin=double, end=double, count=Index, place=Index, last_place=Index,
    lowest=Index, highest=Index,
)
cpdef Index rank_whole_numbers(const double[:] values, unsigned short[::1] ranks, double[::1] found) except -1

@cython.locals(table=cython.ushort[::1], n_bits=int, count=Index, slot=Word, last=Word)
cpdef Index number_values(const Word[:] bits, unsigned short[::1] numbers, Word[::1] found) except -1

@cython.locals(order=Index[::1], rank_of=cython.ushort[::1], values=double[::1], count=Index)
cpdef rank_numbered(const unsigned short[::1] numbers, const double[::1] found, unsigned short[::1] ranks)

@cython.locals(rank=Word, missing_rank=Word)
cpdef rank_words(
    const double[:, :] values, const Word[:, ::1] words, const long long[::1] columns, unsigned short[:, ::1] ranks,
    const long long[::1] offsets, double[::1] rank_values
)
