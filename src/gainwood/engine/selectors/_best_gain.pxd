cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.selectors._selector cimport Selector
from gainwood.engine.split._candidates cimport SplitCandidates
from gainwood.model.predict._walk cimport Index

cdef class BestGain(Selector):
    @cython.locals(chosen=Index)
    cdef Index choose(self, double weight, double tolerance) except -2 nogil
    cdef void _mark_ties(self, Index chosen, double tying_gain) noexcept nogil
