cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport Partitioner, RowStore
from gainwood.model.predict._walk cimport Index, STOP

cdef double ROUNDING
cdef const double MIN_ADJUSTED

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
    cdef Index second

    @cython.locals(best=Index, feature=Index, even=bint, rival=bint)
    cdef int attach(self, Index node) except -1 nogil
    @cython.locals(label=Index)
    cdef void _weigh(self) noexcept nogil
    cdef double _search(self, Index feature, Index test) except -1 nogil
    @cython.locals(n_sent=Index, n_left=Index, cut=Index, reverse=bint, position=Index)
    cdef double _threshold(self, Index feature, Index first, Index n_known, Index test) noexcept nogil
    @cython.locals(position=Index, n_rows=Index, n_low=Index, n_high=Index, branch=Index, usual=Index)
    cdef double _levels(self, Index first, Index n_known, Index test) except -1 nogil
