cimport cython

from gainwood.engine._growing_tree cimport GrowingTree
from gainwood.engine.columns._binned cimport BinnedColumns
from gainwood.engine.split._levels cimport Bins
from gainwood.model.predict._walk cimport Index

cdef class HistogramColumns(BinnedColumns):
    cdef const double[::1] factors
    cdef const double[:, ::1] histogram
    cdef double shift

    cdef void use(self, const double[:, ::1] histogram) noexcept
    cdef int open(self, GrowingTree growing, Index node) except -1 nogil
    @cython.locals(weight=double, bin=Index)
    cdef void select(self, Index feature) noexcept nogil
