"""A table of n·log2(n), which spares the search most of its logarithms."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gainwood.arrays import Floats
from gainwood.engine.tolerances import CHORD_SAG, MAX_SAG

MIN_SIZE = 1028
MAX_CACHED = 1 << 18  # which keeps 8 MB at most


class EntropyTable(NamedTuple):
    terms: Floats
    low_terms: Floats  # each less the most that the chord from n to n + 1 can be too high


def entropy_table(min_size: float = 0) -> EntropyTable:
    size = max(int(min_size), MIN_SIZE)
    if size < MAX_CACHED:
        return _cached_table(1 << size.bit_length())
    return _tabulate(size)


def _tabulate(size: int) -> EntropyTable:
    counts = np.arange(size, dtype=np.float64)
    counts[0] = 1
    terms = counts * np.log2(counts)
    low_terms = terms - CHORD_SAG / counts
    low_terms[0] = -MAX_SAG
    return EntropyTable(terms, low_terms)


_cached_table = cache(_tabulate)
