cimport cython
from libc.math cimport rint

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine._params cimport *
from gainwood.engine.columns._partitioner cimport RowStore
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index

cdef double ERROR_SLACK, MIN_ERRORS, ROUNDING, WEIGHT_SLACK
cdef const double MAX_WHOLE

@cython.final
cdef class Summariser:
    cdef ParamsStruct params
    cdef double min_split_weight
    cdef Criterion criterion
    cdef const double[::1] row_weights
    cdef const double[:, ::1] losses
    cdef readonly bint has_unit_weights

    cdef bint _has_unit_weights(self) noexcept nogil
    @cython.locals(unit=bint, whole=bint)
    cdef int summarise(self, RowStore store, GrowingTree growing, Index node) except -1 nogil
    cdef int summarise_rest(self, RowStore store, GrowingTree growing, Index parent, Index node) except -1 nogil
    @cython.locals(in_parts=bint)
    cdef inline void _add_up_classes(self, RowStore store, GrowingTree growing, Index node) noexcept nogil
    cdef inline int _close_classes(self, RowStore store, GrowingTree growing, Index node) except -1 nogil
    @cython.locals(label=Index)
    cdef int describe_classes(self, GrowingTree growing, Index node) except -1 nogil
    cdef void _describe_numbers(self, RowStore store, GrowingTree growing, Index node) noexcept nogil
    @cython.locals(risk=double)
    cdef double _risk(self, GrowingTree growing, Index node) noexcept nogil
    cdef bint may_split(self, GrowingTree growing, Index node) noexcept nogil
