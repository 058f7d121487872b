cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.columns._partitioner cimport ColumnMover, Partitioner, RowStore
from gainwood.engine.growth._summary cimport Summariser
from gainwood.model.predict._walk cimport Index, SHARE

@cython.final
cdef class Recounter:
    cdef GrowingTree growing
    cdef readonly RowStore store
    cdef Summariser summariser
    cdef Partitioner partitioner
    cdef ColumnMover mover
    cdef const double[:, :] values
    cdef const double[::1] inverse_class_weight
    cdef long long[::1] stack
    cdef Index n_open
    cdef bint medians

    cpdef bint run(self, Index work) except -1
    cdef int _summarise(self, Index node) except -1 nogil
    cpdef int partition(self, Index node) except -1 nogil
    cdef void _route(self, Index node) noexcept nogil
    @cython.locals(any_shared=bint, known=double, target=double, weight=double)
    cdef void _share(self) noexcept nogil
