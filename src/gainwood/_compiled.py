"""Whether the kernels are compiled, and record access that works either way. This is itself a kernel."""

from typing import Any

import cython
import numpy as np

COMPILED: bool = cython.compiled


def records(array: Any) -> Any:
    """Return a structured array whose fields read as attributes, compiled or not.

    No field may share its name with an attribute of NumPy's records, such as `size`.
    """
    return array if cython.compiled else array.view(np.recarray)
