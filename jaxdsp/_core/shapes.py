"""Shapes under `jax.export`, whose sizes may be symbols."""

import math
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np


def nominal_size(shape: Iterable[int]) -> int:
    """The number of values, with a symbol taken as 1: for limits, and for choosing a method."""
    return math.prod([size for size in shape if not is_symbolic(size)])


def is_symbolic(size: Any) -> bool:
    """Whether a size is a symbol."""
    return not isinstance(size, (int, np.int32)) and jax.export.is_symbolic_dim(size)
