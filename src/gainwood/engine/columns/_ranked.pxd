cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.columns._binned cimport BinnedColumns
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport Index

ctypedef unsigned long long Bits

cdef extern from *:
    """
    #ifdef _MSC_VER
    #include <intrin.h>
    static __inline int lowest_bit(unsigned long long word) { unsigned long bit; _BitScanForward64(&bit, word); return bit; }
    #else
    #define lowest_bit __builtin_ctzll
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))  /* so that constant arguments shape each loop */
    #endif
    """
    int lowest_bit(Bits word) noexcept nogil

cdef enum:
    BATCH = 256  # entries

cdef const Index MIN_TOGETHER
cdef const double MIN_SCALE

cdef class RankedColumns(BinnedColumns):
    cdef RowStore store
    cdef const unsigned short[::1] ranks
    cdef double[::1] counters
    cdef Bits[::1] marks
    cdef double[::1] scales
    cdef long long[::1] histograms, owners, together
    cdef Index n_rows, stride, start, end, most_together, n_together, n_kept, least_kept
    cdef bint is_counted
    cdef Index batch[BATCH]

    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    cdef inline Index _most_together(self, Index size) noexcept nogil
    cdef inline Index _n_ranks(self, Index feature) noexcept nogil
    cdef void expect(self, Index feature) noexcept nogil
    cdef void count_expected(self) noexcept nogil
    @cython.locals(high_is_large=Index, count=Index)
    cdef void pass_on(self, GrowingTree growing, Index node, bint low_is_open, bint high_is_open) noexcept nogil
    cdef void drop_histogram(self, Index node) noexcept nogil
    cdef void _swap(self, Index at) noexcept nogil
    @cython.locals(place=Index)
    cdef void _subtract(self, Index at, double shift, double small_shift) noexcept nogil
    @cython.locals(first=Index)
    cdef void _count_histogram(self, Index histogram, Index start, Index end) noexcept nogil
    cdef inline void _count_next(self, Index first, Index histogram, Index start, Index end, Index stride, bint regression) noexcept nogil
    cdef inline void _count(self, Index first, Index count, Index histogram, Index start, Index end, Index stride, bint regression) noexcept nogil
    cdef inline Index rank(self, Index feature, Index row) noexcept nogil
    cdef inline void _add(self, Index at, double weight, double target, Index stride, bint regression) noexcept nogil
    cdef void select(self, Index feature) noexcept nogil
    @cython.locals(bin=Index, top=Bits, first=Index)
    cdef inline Index _fill(self, Index feature, Index stride, bint regression) noexcept nogil
    @cython.locals(top=Bits, one=Bits, first=Index, size=Index)
    cdef inline Bits _count_alone(self, Index feature, int shift, Index stride, bint regression) noexcept nogil
    cdef inline Index _walk(self, Bits marks, Index first_rank, Index bin, Index stride, bint regression) noexcept nogil
    cdef inline double _take(self, Index at, Index rank, Index bin, Index stride, bint regression, bint clears) noexcept nogil
