"""The pass that gives each value of a column the number of its bin."""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array

if not cython.compiled:
    BATCH = 64


def write_codes(
    values: Array, edges: Array, missing_code: int, codes: Array, lows: Array, highs: Array
) -> None:
    """Code each value by the number of edges under it, and note each bin's least and greatest value.

    There is one edge fewer than a power of two. The rows of a batch bisect in step, so no load waits.
    """
    found = np.empty(BATCH, np.int64)
    with cython.nogil:
        for batch in range((values.shape[0] + BATCH - 1) // BATCH):
            first = batch * BATCH
            size = min(BATCH, values.shape[0] - first)
            for k in range(size):
                found[k] = 0
            step = (edges.shape[0] + 1) >> 1
            while step:
                for k in range(size):
                    found[k] += step * (edges[found[k] + step - 1] < values[first + k])
                step >>= 1
            for k in range(size):
                value = values[first + k]
                code = found[k] if value == value else missing_code
                codes[first + k] = code
                lows[code] = min(lows[code], value)
                highs[code] = max(highs[code], value)
