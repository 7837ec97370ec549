"""References for filters so sharp that scipy in float64 is not one."""

import functools
from fractions import Fraction

import numpy as np
import scipy.fft

BITS = 400
# In nepers. What wraps around must lie far below a filter that has hardly begun to respond.
_DAMPING = 44


def whole(values):
    return [int(Fraction(float(v)) * 2**BITS) for v in values]


def is_stable(a):
    """The Schur-Cohn test, in rational arithmetic."""
    a = [Fraction(float(v)) for v in a]
    while len(a) > 1:
        if abs(k := a[-1] / a[0]) >= 1:
            return False
        a = [u - k * v for u, v in zip(a[:-1], a[:0:-1], strict=True)]
    return True


def recursion(b, a, x):
    """`lfilter` in fixed point with hundreds of bits, for a[0] = 1."""
    drive = np.convolve(np.array(whole(b), object), np.array(whole(x), object))
    feedback, y = whole(a[:0:-1]), [0] * len(a)
    for value in drive[: len(x)]:
        y.append((value - sum(map(int.__mul__, feedback, y[1 - len(a) :]))) >> BITS)
    return np.array([v / 2**BITS for v in y[len(a) :]])


@functools.lru_cache(4)
def _circle(size, n, terms, analog):
    """The powers of the circle's radius, and of the variable at its `n` points."""
    growth = np.exp(np.arange(size, dtype=np.longdouble) * _DAMPING / n)
    turn = 8 * np.arctan(np.longdouble(1))
    z = np.exp((_DAMPING + 1j * turn * np.arange(n // 2 + 1)) / n)
    powers = np.arange(terms)[:, None]
    return growth, ((z - 1) / (z + 1)) ** powers[::-1] if analog else z**-powers


class Spectrum:
    """A product of ratios of polynomials in 1 / z, or in (z - 1) / (z + 1) if `analog`.

    It is evaluated factor by factor, so their order cannot matter, on a circle far enough outside
    the unit one that the response dies away before it wraps around.
    """

    def __init__(self, rows, size, analog=False):
        self.size, self.n = size, 8 * size
        rows = np.asarray(rows, np.longdouble).reshape(len(rows), 2, -1)
        self.growth, self.basis = _circle(size, self.n, rows.shape[-1], analog)
        self.factors = rows @ self.basis
        self.response = (self.factors[:, 0] / self.factors[:, 1]).prod(0)

    def _forward(self, x):
        return scipy.fft.rfft(x / self.growth, self.n)

    def filtered(self, x):
        y = scipy.fft.irfft(self._forward(x) * self.response)[: self.size] * self.growth
        return y.astype(float)

    def gradient(self, x, weights):
        """Of sum(weights * filtered(x)) in the coefficients."""
        terms = (
            self._forward(x) * self.response * scipy.fft.rfft(weights * self.growth, self.n).conj()
        )
        terms[1:-1] *= 2
        slopes = ((terms / self.factors) @ self.basis.T).real * [[1], [-1]] / self.n
        return slopes.reshape(len(slopes), -1).astype(float)
