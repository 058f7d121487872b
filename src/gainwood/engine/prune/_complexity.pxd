cimport cython

from gainwood.engine._params cimport *
from gainwood.engine.criteria._criterion cimport Criterion
from gainwood.model.predict._walk cimport Index, Node

cdef double EMPTY_LEAF, ERROR_SLACK

@cython.locals(node=Index, child=Index)
cpdef cap_at_parents(Node[::1] nodes, double[::1] complexities)

@cython.locals(top=Index, last=Index, one=Index, other=Index)
cdef Index _meld(int[:, ::1] heap, double[::1] rates, Index one, Index other) noexcept nogil

@cython.locals(heap=cython.int[:, ::1], tops=cython.int[::1], splits=cython.double[::1], node=Index, top=Index, saving=double)
cpdef exact_rates(Node[::1] nodes, const double[::1] risks, double[::1] rates, double[::1] savings)

@cython.locals(kept=cython.double[::1], splits=cython.double[::1], node=Index, child=Index, swap=bint)
cpdef rpart_rates(
    Node[::1] nodes, const double[::1] risks, const int[::1] seconds, double alpha, double tolerance, double[::1] rates
)

@cython.locals(node=Index, row=Index, error=double)
cpdef add_errors(
    const int[::1] parents, const int[::1] ends, const double[::1] targets, const double[::1] weights,
    const double[::1] answers, const double[:, ::1] losses, Criterion criterion, double[:, ::1] sums
)

@cython.locals(below=cython.double[:, ::1], node=Index, child=Index, doomed=cython.uchar[::1])
cpdef prune_within_budget(Node[::1] nodes, const double[::1] errors, double budget, Index first)
