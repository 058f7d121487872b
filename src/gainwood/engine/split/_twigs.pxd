cimport cython
from libc.math cimport NAN

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport Partitioner, RowStore
from gainwood.engine.columns._ranked cimport Bits, RankedColumns, lowest_bit
from gainwood.engine.criteria._criterion cimport squares_gain
from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport AS_MISSING, Index

@cython.final
cdef class TwigSplitter:
    cdef ParamsStruct params
    cdef SplitCandidates candidates
    cdef RankedColumns ranked
    cdef RowStore store
    cdef Bins bins
    cdef const double[:, :] values
    cdef unsigned char[::1] ids
    cdef Bits[::1] covered
    cdef Word[::1] cells
    cdef int[::1] places
    cdef int rows[TWIG_ROWS]
    cdef int members[TWIG_ROWS]
    cdef int keys[TWIG_ROWS]
    cdef int tallies[TWIG_ROWS]
    cdef double weights[TWIG_ROWS]
    cdef double parts[TWIG_ROWS]
    cdef Index first, end, size, chosen, last_low, first_high
    cdef double total, part, rate, impurity, tolerance, gain_to_beat

    cdef int settle(self, GrowingTree growing, Index node) except -1 nogil
    cdef Index route(self, GrowingTree growing, Index test, Partitioner partitioner) noexcept nogil
    cdef inline Word _chosen_rank(self, Index entry) noexcept nogil
    @cython.locals(rows=Bits, one=Bits, size=Index)
    cdef inline Bits _open(self, GrowingTree growing, Index node) noexcept nogil
    @cython.locals(places=Bits, one=Bits)
    cdef inline void _search(self, Index feature, Bits rows) noexcept nogil
    cdef void _sort(self, Index feature, Bits rows) noexcept nogil
    @cython.locals(total=int)
    cdef inline void _place_by_counting(self, Index base, Index last_rank) noexcept nogil
    @cython.locals(first=Index, lane=Index)
    cdef inline void _place_by_comparing(self, Index base) noexcept nogil
    @cython.locals(cut=Index)
    cdef inline Word _scan(self, Index feature, Bits places, double low, double part, Index n_before) noexcept nogil
    @cython.locals(n_missing=Index, left=Bits)
    cdef void _scan_missing_low(self, Index feature, Bits places) noexcept nogil
    cdef inline bint _is_allowed(self, Index n_low, double low) noexcept nogil
    cdef inline void _note_best(self, Index feature, double gain) noexcept nogil
    @cython.locals(bin=Index, last=Word, n_rows=Index, goes_on=Index)
    cdef Word _group(self, Index feature, Bits places) noexcept nogil
    cdef inline double _value(self, Word cell) noexcept nogil
