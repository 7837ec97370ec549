"""The classical IIR families: scipy's analog prototypes, moved to a band that may be traced.

A prototype is a product of factors (1 - p / root), so each section has unit gain in the pass band.
With edges warped to tan(w / 2), p is s / edge for a low-pass and (s² + centre²) / (width s) for a
band-pass. A high-pass and a band-stop use the reciprocals (Oppenheim and Schafer, chapter 7).
"""

import itertools
from typing import Any, Literal, get_args

import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._core.lazy import scipy
from jaxdsp._design.cookbook import half_angle
from jaxdsp._design.sections import Sections, stack_section, unchecked_sections
from jaxdsp._runtime.transfers import embed_constants_if_guarded

MOST_ORDER = 64
LowPass = Literal["lowpass", "low", "lp"]
HighPass = Literal["highpass", "high", "hp"]
BandStop = Literal["bandstop", "stop", "bs"]
BandType = Literal[LowPass, HighPass, "bandpass", "band", "pass", "bp", BandStop]


def butter(
    N: int, Wn: ArrayLike, btype: BandType = "lowpass", *, fs: float | None = None
) -> Sections:
    """A Butterworth filter, with the response of `scipy.signal.butter`.

    Args:
        N: The prototype's order, from 1 to 64. A band filter has twice as many poles.
        Wn: The cutoff, shape `(...)`, or a band's two edges, `(..., 2)`; it may be traced. It must
            lie between 0 and Nyquist.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        fs: The sample rate. By default `Wn` is a fraction of Nyquist.

    Returns:
        `Sections` with the leading axes of `Wn`.

    See Also:
        `jaxdsp.sosfilt` applies it. `cheby1`, `cheby2` and `ellip` are steeper for their order.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.butter(4, [300, 3400], "bandpass", fs=16000).sos.shape
        (4, 6)
    """
    return _to_band(scipy.signal.buttap(_order(N)), Wn, btype, fs)


def cheby1(
    N: int, rp: float, Wn: ArrayLike, btype: BandType = "lowpass", *, fs: float | None = None
) -> Sections:
    """A Chebyshev filter with `rp` dB of ripple in the pass band.

    Args:
        N: The prototype's order, from 1 to 64. A band filter has twice as many poles.
        rp: The ripple in the pass band, in dB.
        Wn: The cutoff, shape `(...)`, or a band's two edges, `(..., 2)`; it may be traced. It must
            lie between 0 and Nyquist.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        fs: The sample rate. By default `Wn` is a fraction of Nyquist.

    Returns:
        `Sections` with the leading axes of `Wn`.

    See Also:
        `jaxdsp.sosfilt` applies it, and `butter` has no ripple.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.cheby1(5, 1.0, 0.3).order
        5
    """
    return _to_band(scipy.signal.cheb1ap(_order(N), _decibels("rp", rp)), Wn, btype, fs)


def cheby2(
    N: int, rs: float, Wn: ArrayLike, btype: BandType = "lowpass", *, fs: float | None = None
) -> Sections:
    """A Chebyshev filter whose stop band, from `Wn` on, is `rs` dB down.

    Args:
        N: The prototype's order, from 1 to 64. A band filter has twice as many poles.
        rs: How far down the stop band is, in dB.
        Wn: The cutoff, shape `(...)`, or a band's two edges, `(..., 2)`; it may be traced. It must
            lie between 0 and Nyquist.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        fs: The sample rate. By default `Wn` is a fraction of Nyquist.

    Returns:
        `Sections` with the leading axes of `Wn`.

    See Also:
        `jaxdsp.sosfilt` applies it, and `butter` has no ripple.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.cheby2(6, 60.0, 0.3, "highpass").order
        6
    """
    return _to_band(scipy.signal.cheb2ap(_order(N), _decibels("rs", rs)), Wn, btype, fs)


def ellip(
    N: int,
    rp: float,
    rs: float,
    Wn: ArrayLike,
    btype: BandType = "lowpass",
    *,
    fs: float | None = None,
) -> Sections:
    """An elliptic filter with `rp` dB of ripple and a stop band `rs` dB down.

    Args:
        N: The prototype's order, from 1 to 64. A band filter has twice as many poles.
        rp: The ripple in the pass band, in dB.
        rs: How far down the stop band is, in dB.
        Wn: The cutoff, shape `(...)`, or a band's two edges, `(..., 2)`; it may be traced. It must
            lie between 0 and Nyquist.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        fs: The sample rate. By default `Wn` is a fraction of Nyquist.

    Returns:
        `Sections` with the leading axes of `Wn`.

    See Also:
        `jaxdsp.sosfilt` applies it, and `butter` has no ripple.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.ellip(3, 0.5, 60.0, [0.2, 0.3], "bandstop").order
        6
    """
    if _decibels("rs", rs) <= _decibels("rp", rp):
        raise ValueError(f"rs must be above rp ({rp}), got {rs}")
    return _to_band(scipy.signal.ellipap(_order(N), rp, rs), Wn, btype, fs)


def bessel(
    N: int,
    Wn: ArrayLike,
    btype: BandType = "lowpass",
    *,
    norm: Literal["phase", "delay", "mag"] = "phase",
    fs: float | None = None,
) -> Sections:
    """A Bessel filter, whose delay is nearly constant in the pass band.

    Args:
        N: The prototype's order, from 1 to 64. A band filter has twice as many poles.
        Wn: The cutoff, shape `(...)`, or a band's two edges, `(..., 2)`; it may be traced. It must
            lie between 0 and Nyquist.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        norm: What `Wn` sets: "phase" the midpoint of the phase, "delay" the group delay, and "mag"
            the half-power point.
        fs: The sample rate. By default `Wn` is a fraction of Nyquist.

    Returns:
        `Sections` with the leading axes of `Wn`.

    See Also:
        `jaxdsp.sosfilt` applies it, and `jaxdsp.group_delay` shows its delay.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.design.bessel(4, jnp.array([0.1, 0.2, 0.3])).sos.shape
        (3, 2, 6)
    """
    norm = checks.choice("norm", norm, ("phase", "delay", "mag"))
    return _to_band(scipy.signal.besselap(_order(N), norm), Wn, btype, fs)


def _order(N: int) -> int:
    return checks.integer("N", N, 1, MOST_ORDER)


def _decibels(name: str, value: float) -> float:
    return checks.number(name, value, 1e-6, 300)


@embed_constants_if_guarded
@standard_promotion
def _to_band(
    prototype: tuple[Any, Any, float], Wn: ArrayLike, btype: BandType, fs: float | None
) -> Sections:
    zeros, poles, gain = np.atleast_1d(prototype[0]), np.atleast_1d(prototype[1]), prototype[2]
    gain = float((gain * np.prod(-zeros) / np.prod(-poles)).real)
    single = checks.choice("btype", btype, BandType) in get_args(LowPass) + get_args(HighPass)
    half = half_angle(2 if fs is None else checks.positive("fs", fs), Wn, "Wn")
    inverted = btype in get_args(HighPass) + get_args(BandStop)

    # The sharpest poles come last, and take the zeros nearest to the pass band.
    real = np.abs(poles.imag) < 1e-12 * np.abs(poles)
    upper = sorted(poles[~real & (poles.imag > 0)], key=lambda p: p.real / abs(p))
    notches: list[Any] = sorted((float(z.imag) for z in zeros if z.imag > 0), reverse=True)
    pairs = [(complex(p), z) for p, z in itertools.zip_longest(upper, notches)]
    real_poles = [float(-p.real) for p in poles[real]]

    if single:
        rows = _low_or_high_pass(pairs, real_poles, namespace(half).tan(half), inverted)
    else:
        rows = _band_pass_or_stop(pairs, real_poles, _checked_edges(half, Wn), inverted)
    rows[0] = (*(gain * c for c in rows[0][:3]), *rows[0][3:])
    analog = namespace(half).concatenate([stack_section(*row) for row in rows], axis=-2)
    return unchecked_sections(analog, len(poles) * (1 if single else 2))


def _low_or_high_pass(
    pairs: list[Any], real_poles: list[float], edge: Array, inverted: bool
) -> list[Any]:
    rows: list[Any] = []
    for pole in real_poles:
        # A first-order section is written with a factor (s + 1) above and below.
        w = edge / pole if inverted else edge * pole
        rows.append((*((1, 1, 0) if inverted else (0, w, w)), 1, 1 + w, w))
    for pole, notch in pairs:
        root = 1 / pole if inverted else pole
        square, dip = (abs(root) * edge) ** 2, 0 if notch is None else notch**-2
        above = (1, 0, dip * edge**2) if inverted else (dip * abs(root) ** 2, 0, square)
        rows.append((*above, 1, -2 * root.real * edge, square))
    return rows


def _checked_edges(half: Array, Wn: ArrayLike) -> tuple[Array, Array]:
    if np.shape(half)[-1:] != (2,):
        raise ValueError(f"Wn must hold two edges for a band filter, got shape {np.shape(half)}")
    if is_traced(half):
        low = half.min(-1)
        return low, jnp.maximum(half.max(-1), low * (1 + 5e-7))
    if (half[..., 0] >= half[..., 1]).any():
        raise ValueError(f"Wn must have its lower edge first, got {Wn}")
    return half[..., 0], half[..., 1]


def _band_pass_or_stop(
    pairs: list[Any], real_poles: list[float], edges: tuple[Array, Array], inverted: bool
) -> list[Any]:
    xp, (low, high) = namespace(edges), edges
    width, centre2 = xp.sin(high - low) / (xp.cos(low) * xp.cos(high)), xp.tan(low) * xp.tan(high)

    def split(root: complex) -> tuple[Array, Array]:
        """The two solutions of s² - root width s + centre² = 0, the larger first."""
        h = (1 / root if inverted else root) * width / 2
        larger = h * (1 + xp.sqrt(1 - centre2 / h**2))
        return larger, centre2 / larger

    rows: list[Any] = []
    for pole in real_poles:
        w = width / pole if inverted else width * pole
        rows.append((*((1, 0, centre2) if inverted else (0, w, 0)), 1, w, centre2))
    for pole, notch in pairs:
        roots = split(pole)
        if notch is not None:
            scale = 1 if inverted else abs(pole) / notch
            above = [(scale, 0, scale * xp.abs(z) ** 2) for z in split(1j * notch)]
        elif inverted:
            above = [(1, 0, centre2)] * 2
        else:
            scale, size = abs(pole) * width, abs(roots[0])
            above = [(0, 0, scale * size), (scale / size, 0, 0)]
        rows += [(*n, 1, -2 * r.real, xp.abs(r) ** 2) for n, r in zip(above, roots, strict=True)]
    return rows
