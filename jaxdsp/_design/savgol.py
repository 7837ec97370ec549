"""Least-squares polynomial fits to a window of samples (Savitzky and Golay, 1964).

The fits are in Legendre's polynomials, which stay well conditioned where powers of time do not.
"""

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike


def fitting_matrix(width: int, order: int) -> np.ndarray:
    """Takes a window's samples to the terms of its polynomial: shape `(order + 1, width)`."""
    return np.linalg.pinv(legendre.legvander(_scaled_times(np.arange(width), width), order))


def reading_matrix(width: int, order: int, deriv: int, delta: float, at: ArrayLike) -> np.ndarray:
    """Takes those terms to a derivative at positions in the window: shape `(..., order + 1)`."""
    derived = legendre.legder(np.eye(order + 1), deriv) / (_radius(width) * delta) ** deriv
    return np.moveaxis(legendre.legval(_scaled_times(at, width), derived), 0, -1)


def savgol_taps(width: int, order: int, deriv: int, delta: float, at: float) -> np.ndarray:
    """The weights of a window's samples that give that derivative at one position."""
    return reading_matrix(width, order, deriv, delta, at) @ fitting_matrix(width, order)


def _radius(width: int) -> float:
    return max(width - 1, 1) / 2


def _scaled_times(positions: ArrayLike, width: int) -> np.ndarray:
    """The window runs from -1 to 1."""
    return (np.asarray(positions) - (width - 1) / 2) / _radius(width)
