"""Splits a transfer function with concrete coefficients into second-order sections, in NumPy.

A high-order recursion cannot be run in float32, and rounding its coefficients can make it unstable.
Its sections have neither problem.
"""

import functools
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.lazy import scipy
from jaxdsp._design.roots import exact_roots

_EPSILON = np.finfo(np.float64).eps
# Finding roots takes cubic time, and loses accuracy with order.
MOST_FACTORED = 64


class Factors(NamedTuple):
    """Sections in scipy's form, `(..., sections, 6)`, and what is needed to carry a state over.

    The response to a direct form's state Z(z) is Z / A. The sections of `decay` have the poles of A
    and delay by two samples, so states z_i in them respond with sum_i z_i / (A_i A_i+1 ... A_last).
    Repeated division of Z by the A_i therefore gives the z_i; `state_map` is that linear map.

    `sensitivity` is about how many times a stable filter amplifies the rounding of that state.
    """

    sos: np.ndarray
    decay: np.ndarray
    state_map: np.ndarray  # (..., order, 2 * sections)
    sensitivity: np.ndarray


def factor(b: Array, a: Array) -> Factors | None:
    """Factors rows with a[0] = 1, or returns None if their sections would not multiply back."""
    batch = checks.broadcast(b=b.shape[:-1], a=a.shape[:-1])
    if 0 in batch or max(b.shape[-1], a.shape[-1]) - 1 > MOST_FACTORED:
        return None
    if batch:
        b, a = (np.broadcast_to(c, batch + c.shape[-1:]) for c in (b, a))
    pairs = zip(*(c.reshape(-1, c.shape[-1]).tolist() for c in (b, a)), strict=True)
    rows = [_factor_row(tuple(top), tuple(bottom)) for top, bottom in pairs]
    if any(sensitive for _, sensitive in rows):
        checks.warn(
            f"a (order {a.shape[-1] - 1}) is unstable, or too sensitive for even float64 to hold "
            "its poles; design the filter with output='sos' and use sosfilt"
        )
    factors = [row for row, _ in rows if row is not None]
    if len(factors) < len(rows):
        return None
    if not batch:
        return factors[0]
    return Factors(
        *(np.reshape(part, batch + part[0].shape) for part in zip(*factors, strict=True))
    )


@functools.lru_cache(maxsize=256)
def _factor_row(b: tuple[float, ...], a: tuple[float, ...]) -> tuple[Factors | None, bool]:
    order = max(len(b), len(a)) - 1
    padded = (*a, *[0.0] * (order + 1 - len(a)))
    zeros, poles = np.roots(b), np.roots(padded)
    # The last bit of the coefficients moves the response by about `rounding / least`.
    rounding = _EPSILON * np.abs(a).sum()
    least = np.abs(np.polyval(a, np.exp(1j * np.angle(poles)))).min()
    if rounding > 1e-10 * least:
        zeros, poles = exact_roots(b), exact_roots(padded)
    stable = np.abs(poles).max() < 1
    sensitive = bool(not stable or rounding > 1e-2 * least)

    delay = int(np.argmax(np.not_equal(b, 0)))
    sos = scipy.signal.zpk2sos(zeros, poles, b[delay])
    for section in sos:
        # Zeros that zpk2sos added at the origin can take up the delay.
        while delay and section[2] == 0:
            section[:3], delay = (0, section[0], section[1]), delay - 1
    for wanted, columns in ((b, sos[:, :3]), (a, sos[:, 3:])):
        error = functools.reduce(np.convolve, np.vectorize(Fraction)(columns))
        error[: len(wanted)] -= wanted
        if np.abs(error).max() > 1e4 * _EPSILON * np.abs(wanted).max():
            return None, sensitive

    decay = np.concatenate([np.tile([0.0, 0.0, 1.0], (len(sos), 1)), sos[:, 3:]], axis=1)
    state_map = np.eye(order, 2 * len(sos))
    for i, section in enumerate(sos):
        # Synthetic division leaves the quotient in front and the remainder in the last two places.
        for k in range(2 * (len(sos) - i - 1)):
            state_map[:, k + 1 : k + 3] -= state_map[:, k, None] * section[4:]
    state_map = state_map.reshape(order, -1, 2)[:, ::-1].reshape(order, -1)
    sensitivity = np.abs(a).sum() / max(least, rounding) if stable else 0.0
    return Factors(sos, decay, state_map, np.array(sensitivity)), sensitive
