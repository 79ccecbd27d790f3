"""The array types that pass between stages, and the look-up that they all need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def nearest(values: Floats | Ints, targets: Floats | Ints) -> Ints:
    """For each target, the index of the closest of the sorted `values`."""
    return np.searchsorted((values[1:] + values[:-1]) / 2, targets)
