cimport cython
from libc.math cimport log2

from gainwood.engine._params cimport *
from gainwood.engine.selectors._selector cimport Selector
from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.model.predict._walk cimport Index

cdef const double AVERAGE_SLACK, RATIO_TIE, MIN_GAIN, NAMING_SHARE, NEARLY, CLEARLY, NO_AVERAGE

cdef class GainRatio(Selector):
    pass

cdef class RatioAboveAverage(GainRatio):
    @cython.locals(chosen=Index)
    cdef Index choose(self, double weight, double tolerance) except -2 nogil

cdef class RatioAboveFloor(GainRatio):
    @cython.locals(chosen=Index, narrower=bint)
    cdef Index choose(self, double weight, double tolerance) except -2 nogil
