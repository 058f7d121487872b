cimport cython

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index

@cython.locals(table=cython.ushort[::1], n_bits=int, count=Index, slot=Word, last=Word)
cpdef Index number_values(const Word[:] bits, unsigned short[::1] numbers, Word[::1] found) except -1

cpdef renumber(const unsigned short[::1] numbers, const unsigned short[::1] rank_of, unsigned short[::1] ranks)

@cython.locals(rank=Word, missing_rank=Word)
cpdef rank_words(
    const double[:, :] values, const Word[:, ::1] words, const long long[::1] columns, unsigned short[:, ::1] ranks,
    const long long[::1] offsets, double[::1] rank_values
)
