cimport cython
from libc.math cimport log2

from gainwood.engine.split._levels cimport Bins
from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef const double SLIVER, SCORE_TIE, SAME_SHARE, LOSS_TIE, PINSKER

cdef class Groups(Bins):
    cdef const double[:, ::1] stirling
    cdef Index most, n_present, n_groups, n_merges, best_merges
    cdef int[::1] groups, hosts, merged_at
    cdef double[::1] entropies, weight_terms, losses, row_least
    cdef unsigned char[::1] is_exact
    cdef double node_weight, known_term, current_gain, best_score

    @cython.locals(n_large=Index)
    cdef int group(self, double node_weight) noexcept nogil
    cdef double _measure(self, Index bin) noexcept nogil
    cdef void _merge(self, Index host, Index guest) noexcept nogil
    @cython.locals(count=Index)
    cdef void _drop_merged(self) noexcept nogil
    cdef bint _is_large(self, Index bin) noexcept nogil
    @cython.locals(count=Index)
    cdef Index _count_large(self) noexcept nogil
    cdef void _score(self, Index spare_level) noexcept nogil
    @cython.locals(allowance=Index)
    cdef void _merge_equals(self) noexcept nogil
    cdef bint _are_equal(self, Index host, Index guest) noexcept nogil
    cdef void _coarsen(self) noexcept nogil
    cdef double _loss(self, Index one, Index other) noexcept nogil
    @cython.locals(distance=double)
    cdef inline double _least_loss(self, Index one, Index other) noexcept nogil
    cdef inline void _bound_pair(self, Index one, Index other) noexcept nogil
    @cython.locals(pair=Index, guarded=bint, least=double)
    cdef Index _cheapest_pair(self) noexcept nogil
    cdef void _merge_greedily(self) noexcept nogil
