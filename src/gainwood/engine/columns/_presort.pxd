cimport cython

from gainwood.engine._params cimport *
from gainwood.model.predict._walk cimport Index

cdef const double KEY_RANGE, MIN_RANGE, MAX_SCALE, MAX_BLUR, MAX_WHOLE

@cython.locals(key=Word, value=double, least=double, most=double)
cpdef write_keys(const double[:, :] values, const unsigned char[::1] coded, Word[:, ::1] words, const long long[::1] columns)

cdef bint _is_constant(const double[:, :] values, Word[:, ::1] words, Index column, Index first, Index end) noexcept nogil
cdef bint _mend_run(const double[:, :] values, Word[:, ::1] words, Index column, Index first, Index end) noexcept nogil

@cython.locals(rank=Word, position=Index, end=Index)
cpdef bint write_ranks(const double[:, :] values, Word[:, ::1] words, Index column, bint exact) except -1

@cython.locals(sizes=cython.longlong[:, ::1])
cpdef measure(const Word[:, ::1] words, const long long[::1] columns)

@cython.locals(low=Index, high=Index)
cpdef snap(const double[:] values, const Word[::1] words, const unsigned char[::1] used, double[::1] below, double[::1] above)

@cython.locals(scale=double, least=double, most=double, value=double, size=double)
cpdef tuple survey_decimals(const double[:] values, const unsigned char[::1] used, double epsilon)

@cython.locals(excess=double)
cdef bint _is_whole(double size, double epsilon) noexcept nogil
