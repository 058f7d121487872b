"""The names of the kinds of array that the packages pass each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Records = NDArray[Any]  # of a structured dtype
Array = Any  # in a kernel: a NumPy array, and a typed memoryview once compiled
