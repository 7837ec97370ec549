"""Frequency responses whose coefficients and frequencies may be traced.

With concrete arguments there is no signal and no gradient, and each is scipy's own function.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

from jaxdsp._core.dtypes import Array, ArrayLike, is_traced
from jaxdsp._design import response
from jaxdsp._design.sections import Sections
from jaxdsp._signal.arguments import check_one_filter


def freqz(
    b: ArrayLike,
    a: ArrayLike = 1,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    plot: Callable[[Any, Any], object] | None = None,
    fs: float = 2 * np.pi,
    include_nyquist: bool = False,
) -> tuple[Array, Array]:
    """The frequencies, and the response of `b / a` at each. Traced coefficients have one axis.

    Example:
        >>> jax.jit(lambda b: dsp.signal.freqz(b, worN=2)[1])(jnp.ones(2))
        Array([2.+0.j, 1.-1.j], dtype=complex64)
    """
    if not is_traced(b, a, worN, fs):
        return scipy.signal.freqz(b, a, worN, whole, plot, fs, include_nyquist)
    check_one_filter(b=b, a=a)
    if plot is not None:
        raise ValueError(f"plot must be None for traced arguments, got {plot!r}")
    return response.freqz(b, a, worN, whole, fs=fs, include_nyquist=include_nyquist)


def freqz_sos(
    sos: Sections | ArrayLike,
    worN: ArrayLike | None = 512,
    whole: bool = False,
    fs: float = 2 * np.pi,
) -> tuple[Array, Array]:
    """`freqz` for second-order sections, or for `Sections`.

    Example:
        >>> abs(dsp.signal.freqz_sos(dsp.signal.butter(8, 0.5, output="sos"), 2)[1]).round(3)
        array([1.   , 0.707])
    """
    if isinstance(sos, Sections) or is_traced(sos, worN, fs):
        return response.freqz_sos(sos, worN, whole, fs=fs)
    return scipy.signal.freqz_sos(sos, worN, whole, fs)


def group_delay(
    system: Sections | Sequence[ArrayLike],
    w: ArrayLike | None = 512,
    whole: bool = False,
    fs: float = 2 * np.pi,
) -> tuple[Array, Array]:
    """The frequencies, and the delay in samples of `(b, a)` or of `Sections` at each.

    Example:
        >>> dsp.signal.group_delay(([0, 0, 0, 1], 1), 2)[1]
        array([3., 3.])
    """
    if isinstance(system, Sections) or is_traced(system, w, fs):
        return response.group_delay(system, w, whole, fs=fs)
    return scipy.signal.group_delay(system, w, whole, fs)
