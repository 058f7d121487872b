cimport cython

from gainwood.model.predict._walk cimport Index

cdef enum:
    BATCH = 64

ctypedef fused Code:
    unsigned char
    unsigned short

@cython.locals(found=cython.longlong[::1], step=Index, code=Index, size=Index, first=Index, value=double)
cpdef write_codes(
    const double[:] values, const double[::1] edges, Index missing_code, Code[:] codes, double[::1] lows,
    double[::1] highs
)
