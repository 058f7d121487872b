cimport cython
from libc.math cimport fabs

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport Partitioner, RowStore
from gainwood.model.predict._walk cimport Index, STOP

cdef double ROUNDING
cdef const double MIN_ADJUSTED
cdef const Index MIN_SENT

@cython.final
cdef class Surrogates:
    cdef ParamsStruct params
    cdef Feature[::1] features
    cdef const double[:, :] values
    cdef const double[::1] inverse_class_weight, exposures
    cdef RowStore store
    cdef Partitioner partitioner
    cdef GrowingTree growing
    cdef double[::1] pulls, agreements
    cdef double low, high, tolerance
    cdef Index[::1] cuts
    cdef int[::1] is_reversed
    cdef Index second

    @cython.locals(best=Index, feature=Index, even=bint, rival=bint)
    cdef int attach(self, Index node) except -1 nogil
    @cython.locals(label=Index)
    cdef void _weigh(self) noexcept nogil
    cdef inline double _pull_at(self, Index position) noexcept nogil
    cdef double _search(self, Index feature, Index test) except -1 nogil
    @cython.locals(n_left=Index, n_right=Index, first_cut=Index, last_cut=Index, cut=Index)
    cdef double _threshold(self, Index feature, Index first, Index end, double low, double high) noexcept nogil
    cdef void _write_threshold(self, Index feature, Index test) noexcept nogil
    @cython.locals(n_rows=Index, n_low=Index, n_high=Index, branch=Index, usual=Index)
    cdef double _levels(self, Index position, Index end, double balance, Index test) except -1 nogil
