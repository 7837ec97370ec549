"""The roots of a polynomial exactly as given, however closely they cluster.

`numpy.roots` finds those of a polynomial whose coefficients differ in the last bit. For a sharp
filter of high order, that is another filter.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

_EPSILON = np.finfo(np.float64).eps
_MOST_ROUNDS = 500


def exact_roots(coefficients: Sequence[float]) -> np.ndarray:
    """Refines `numpy.roots` by the iteration of Aberth (1973), evaluating in whole numbers."""
    rough = np.roots(coefficients).astype(complex)
    ratios = [Fraction(c) for c in np.trim_zeros(np.asarray(coefficients))]
    scale = max((ratio.denominator for ratio in ratios), default=1)
    whole = [int(ratio * scale) for ratio in ratios]
    # Guesses that were real, or conjugates, would stay so whether or not the roots are.
    count = max(len(whole) - 1, 0)
    roots = rough[:count] * (1 + 1e-7 * np.exp(1j * np.arange(1, count + 1)))
    unsettled = list(range(count))
    for _ in range(_MOST_ROUNDS):
        for i in unsettled.copy():
            newton, gaps = _newton_step(whole, roots[i]), roots[i] - roots
            step = newton / (1 - newton * (1 / gaps[gaps != 0]).sum())
            roots[i] -= step
            if abs(step) <= _EPSILON * abs(roots[i]):
                unsettled.remove(i)
    real = abs(roots.imag) <= 1e3 * _EPSILON * abs(roots)
    upper = roots[~real & (roots.imag > 0)]
    if unsettled or real.sum() + 2 * len(upper) != count:
        return rough
    return np.concatenate([roots[real].real, upper, upper.conj(), rough[count:]])


def _newton_step(whole: Sequence[int], z: complex) -> complex:
    """p(z) / p'(z) by Horner's rule, with no rounding before the division."""
    real, imag = Fraction(z.real), Fraction(z.imag)
    unit = max(real.denominator, imag.denominator)
    x, y = int(real * unit), int(imag * unit)
    # The value is p + iq and the slope r + is, both over `scale`.
    p, q, r, s, scale = whole[0], 0, 0, 0, 1
    for coefficient in whole[1:]:
        scale *= unit
        r, s = r * x - s * y + p * unit, r * y + s * x + q * unit
        p, q = p * x - q * y + coefficient * scale, p * y + q * x
    norm = r * r + s * s
    return complex((p * r + q * s) / norm, (q * r - p * s) / norm) if norm else 0j
