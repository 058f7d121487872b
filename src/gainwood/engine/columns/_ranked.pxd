cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.columns._binned cimport BinnedColumns
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.split._levels cimport Bins
from gainwood.model._walk cimport Index

ctypedef unsigned long long Bits

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int lowest_bit(unsigned long long word) { unsigned long bit; _BitScanForward64(&bit, word); return bit; }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(Bits word) noexcept nogil

cdef enum:
    LEAST_TOGETHER = 24
    MOST_TOGETHER = 32
    ROOM_TOGETHER = 1 << 13

cdef class RankedColumns(BinnedColumns):
    cdef RowStore store
    cdef const unsigned short[::1] ranks
    cdef double[::1] counters
    cdef Bits[::1] marks
    cdef int[::1] places
    cdef long long[::1] together, sources, targets
    cdef Index n_rows, stride, start, end, n_together, first_together, next_place

    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    cdef void forget(self) noexcept nogil
    cdef bint expect(self, Index feature) noexcept nogil
    cdef void count_expected(self) noexcept nogil
    cdef inline void _count_together(self, Index first, Index count, Index stride, bint regression) noexcept nogil
    cdef inline void _add(self, Index at, double weight, double target, Index stride, bint regression) noexcept nogil
    cdef void select(self, Index feature) noexcept nogil
    @cython.locals(bin=Index, top=Bits, first=Index)
    cdef inline Index _fill(self, Index feature, Index stride, bint regression) noexcept nogil
    @cython.locals(top=Bits, one=Bits)
    cdef inline Bits _count_alone(self, Index feature, int shift, Index stride, bint regression) noexcept nogil
    cdef inline Index _walk(self, Bits marks, Index first_rank, Index bin, Index stride, bint regression) noexcept nogil
    cdef inline double _take(self, Index at, Index rank, Index bin, Index stride, bint regression, bint clears) noexcept nogil

cdef Index _whole(Index rank) noexcept nogil
