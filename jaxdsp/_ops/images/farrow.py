"""Fractional delays in Farrow's form (1988): each tap of a sinc is a polynomial in the fraction.

A pulse then costs one short row of powers, however long the sinc is, and all share one filter.
"""

import functools

import numpy as np

# The pulse is a sinc under a Hann window that reaches this many samples to either side.
REACH = 40


def pulse(times: np.ndarray) -> np.ndarray:
    """The pulse at times within `REACH` of its centre."""
    return np.sinc(times) * np.cos(np.pi / 2 * times / REACH) ** 2


@functools.cache
def farrow_filter(dtype: np.dtype) -> np.ndarray:
    """Coefficients `(taps, terms)`, for the powers of a phase that is twice the fraction less 1.

    Tap j is the pulse at `REACH - j - fraction`. Eight terms are within 1e-5 of that, and the 16 of
    float64 within 1e-13.
    """
    terms = 2 * dtype.itemsize
    # These nodes include both ends, so a whole delay is exact and neighbouring pieces meet.
    phases = np.cos(np.linspace(0, np.pi, terms))
    values = pulse(REACH - np.arange(2 * REACH) - (phases[:, None] + 1) / 2)
    coefficients = np.linalg.solve(np.vander(phases, increasing=True), values)
    return np.ascontiguousarray(coefficients.T, dtype)
