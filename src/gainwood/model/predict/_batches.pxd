cimport cython
from libc.math cimport NAN

from gainwood.model.predict._steps cimport Bits, CAREFUL, Cell, FIRST_COLUMN, Step, Steps, write_cell, write_cells
from gainwood.model.predict._walk cimport AS_MISSING, Index, SHARE, STOP

cdef extern from *:
    bint unlikely(bint condition) noexcept nogil  # Cython's own hint to the compiler

cdef enum:
    TILE = 192
    LANES = 8
    STEPS_A_TURN = 6
    FREE_COLUMNS = 48  # past these and a few for each tree, writing all the cells costs more than it saves
    COLUMNS_A_TREE = 4

ctypedef Index[LANES] NodeByLane
ctypedef Index[TILE] ColumnByRow
ctypedef double[TILE] ValueByRow
ctypedef Cell* Cells
ctypedef Cells[LANES] CellsByLane

@cython.final
cdef class BatchRouter:
    cdef Steps steps
    cdef const double[:, :] values
    cdef int[::1] ends
    cdef Cell[::1] cells
    cdef unsigned char[::1] kinds
    cdef bint is_wide, keeps_cells
    cdef Index n_rows, width, first_row, first_cell, n_waiting, column_bits, column_mask
    cdef Index[TILE + LANES] rows, nodes, links, waiting, waiting_at

    @cython.locals(tile=Index, column=Index, n_moving=Index)
    cpdef find_ends(self, Steps steps)
    cdef inline bint _lacks(self, Index column) noexcept nogil
    @cython.locals(column=Index, place=Index)
    cdef void _read(self, Index n_rows) noexcept nogil
    @cython.locals(
        nodes=NodeByLane, cells=CellsByLane, k=Index, group=Index, first=Index, lane=Index, place=Index
    )
    cdef void _step(self, Index n_moving) noexcept nogil
    @cython.locals(node=Index, step=Step, columns=ColumnByRow, values=ValueByRow)
    cdef void _read_and_step(self, Index n_moving) noexcept nogil
    @cython.locals(link=Index, bits=Bits, key=Bits)
    cdef inline Index _next(self, const Step* steps, Index node, const Cell* cells, Index k) noexcept nogil
    @cython.locals(step=Step, table=Index, key=Index, branch=Index)
    cdef Index _look_up(self, Index node, const Cell* cells, Index k) noexcept nogil
    @cython.locals(row=Index)
    cdef void _look_carefully(self) noexcept nogil
    @cython.locals(n_kept=Index, goes_on=Index)
    cdef Index _sift(self, Index n_moving) noexcept nogil
    cpdef Index add_payloads(self, const double[:, ::1] payload, double[:, ::1] totals)
    @cython.locals(n_shared=Index, node=Index)
    cdef inline Index _add(self, const double[:, ::1] payload, double[:, ::1] totals, Index width) noexcept nogil
