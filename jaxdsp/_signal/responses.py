"""Frequency responses whose coefficients and frequencies may be traced.

With concrete arguments there is no signal and no gradient, and each is scipy's own function.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array, ArrayLike, is_traced
from jaxdsp._core.lazy import scipy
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
    """The frequency response of `b / a`.

    Args:
        b: The numerator. If anything is traced, it has one axis.
        a: The denominator, likewise.
        worN: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        plot: A function that is called with the two results; None if anything is traced.
        fs: The sample rate, which sets the frequencies' unit.
        include_nyquist: Whether the last of a half circle is Nyquist itself.

    Returns:
        The frequencies, and the complex response at each.

    See Also:
        `freqz_sos` takes sections, and `jaxdsp.freqz` takes a bank of filters.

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
    """The frequency response of second-order sections.

    Args:
        sos: Shape `(sections, 6)`, or `Sections`.
        worN: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        fs: The sample rate, which sets the frequencies' unit.

    Returns:
        The frequencies, and the complex response at each.

    See Also:
        `freqz` takes a transfer function.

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
    """The group delay of a filter.

    Args:
        system: `(b, a)`, or `Sections`.
        w: A number of evenly spaced frequencies from 0, or the frequencies themselves.
        whole: Whether they span the whole circle instead of stopping at Nyquist.
        fs: The sample rate, which sets the frequencies' unit.

    Returns:
        The frequencies, and the delay in samples at each.

    See Also:
        `freqz` gives the gain and the phase.

    Example:
        >>> dsp.signal.group_delay(([0, 0, 0, 1], 1), 2)[1]
        array([3., 3.])
    """
    if isinstance(system, Sections) or is_traced(system, w, fs):
        return response.group_delay(system, w, whole, fs=fs)
    return scipy.signal.group_delay(system, w, whole, fs)
