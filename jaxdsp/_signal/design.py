"""Filter designs whose frequencies may be traced.

With concrete arguments there is no signal and no gradient, and each gives what scipy's own function
does, to the last bit and in the same sections.
"""

from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, complex_dtype, is_traced, standard_promotion
from jaxdsp._core.lazy import scipy
from jaxdsp._core.slicing import shift_time
from jaxdsp._core.windows import WindowName
from jaxdsp._design import prototypes
from jaxdsp._design.cookbook import bilinear_section, half_angle
from jaxdsp._design.firwin import firwin as windowed
from jaxdsp._design.origins import remember_origin
from jaxdsp._design.prototypes import BandStop, BandType, HighPass, LowPass
from jaxdsp._design.sections import Sections

Output = Literal["ba", "zpk", "sos"]
# An array for "sos", and otherwise a tuple of them.
Design = jax.Array | Any


def butter(
    N: int,
    Wn: ArrayLike,
    btype: BandType = "low",
    analog: bool = False,
    output: Output = "ba",
    fs: float | None = None,
) -> Design:
    """A Butterworth filter.

    For a traced `Wn`, sections are digital, and are scaled and paired as in `jaxdsp.design`. A
    filter that is given the result runs the design itself, and not its coefficients in float32. To
    pass a filter into or out of a transformation, or to join several, use `jaxdsp.design`.

    Args:
        N: The prototype's order. A band filter has twice as many poles.
        Wn: The cutoff, or a band's two edges, which may be traced. Without `fs`, 1 is Nyquist; for
            an analog filter the unit is radians a second.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: Whether to give an analog filter.
        output: "ba", "zpk" or "sos", which is the safest.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        `(b, a)`, `(zeros, poles, gain)` or an array `(sections, 6)`, as `output` says.

    See Also:
        `sosfilt` and `lfilter` apply it.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> jax.jit(lambda edge: dsp.signal.butter(1, edge))(0.5)[0].round(4)
        Array([0.5, 0.5], dtype=float32)
    """
    return _design("butter", "buttap", (N,), Wn, btype, analog, output, fs)


def cheby1(
    N: int,
    rp: float,
    Wn: ArrayLike,
    btype: BandType = "low",
    analog: bool = False,
    output: Output = "ba",
    fs: float | None = None,
) -> Design:
    """A Chebyshev filter with `rp` dB of ripple in the pass band.

    Args:
        N: The prototype's order. A band filter has twice as many poles.
        rp: The ripple in the pass band, in dB.
        Wn: The cutoff, or a band's two edges, which may be traced. Without `fs`, 1 is Nyquist; for
            an analog filter the unit is radians a second.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: Whether to give an analog filter.
        output: "ba", "zpk" or "sos", which is the safest.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        `(b, a)`, `(zeros, poles, gain)` or an array `(sections, 6)`, as `output` says.

    See Also:
        `butter` says how a traced design reaches its filter.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.signal.cheby1(4, 1, 0.2, output="sos").shape
        (2, 6)
    """
    return _design("cheby1", "cheb1ap", (N, rp), Wn, btype, analog, output, fs)


def cheby2(
    N: int,
    rs: float,
    Wn: ArrayLike,
    btype: BandType = "low",
    analog: bool = False,
    output: Output = "ba",
    fs: float | None = None,
) -> Design:
    """A Chebyshev filter whose stop band is `rs` dB down.

    Args:
        N: The prototype's order. A band filter has twice as many poles.
        rs: How far down the stop band is, in dB.
        Wn: The cutoff, or a band's two edges, which may be traced. Without `fs`, 1 is Nyquist; for
            an analog filter the unit is radians a second.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: Whether to give an analog filter.
        output: "ba", "zpk" or "sos", which is the safest.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        `(b, a)`, `(zeros, poles, gain)` or an array `(sections, 6)`, as `output` says.

    See Also:
        `butter` says how a traced design reaches its filter.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> dsp.signal.cheby2(4, 60, [0.2, 0.3], "bandstop", output="sos").shape
        (4, 6)
    """
    return _design("cheby2", "cheb2ap", (N, rs), Wn, btype, analog, output, fs)


def ellip(
    N: int,
    rp: float,
    rs: float,
    Wn: ArrayLike,
    btype: BandType = "low",
    analog: bool = False,
    output: Output = "ba",
    fs: float | None = None,
) -> Design:
    """An elliptic filter with `rp` dB of ripple and a stop band `rs` dB down.

    Args:
        N: The prototype's order. A band filter has twice as many poles.
        rp: The ripple in the pass band, in dB.
        rs: How far down the stop band is, in dB.
        Wn: The cutoff, or a band's two edges, which may be traced. Without `fs`, 1 is Nyquist; for
            an analog filter the unit is radians a second.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: Whether to give an analog filter.
        output: "ba", "zpk" or "sos", which is the safest.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        `(b, a)`, `(zeros, poles, gain)` or an array `(sections, 6)`, as `output` says.

    See Also:
        `butter` says how a traced design reaches its filter.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> len(dsp.signal.ellip(3, 1, 60, 0.2)[1])
        4
    """
    return _design("ellip", "ellipap", (N, rp, rs), Wn, btype, analog, output, fs)


def bessel(
    N: int,
    Wn: ArrayLike,
    btype: BandType = "low",
    analog: bool = False,
    output: Output = "ba",
    norm: Literal["phase", "delay", "mag"] = "phase",
    fs: float | None = None,
) -> Design:
    """A Bessel filter.

    Args:
        N: The prototype's order. A band filter has twice as many poles.
        Wn: The cutoff, or a band's two edges, which may be traced. Without `fs`, 1 is Nyquist; for
            an analog filter the unit is radians a second.
        btype: "lowpass", "highpass", "bandpass" or "bandstop".
        analog: Whether to give an analog filter.
        output: "ba", "zpk" or "sos", which is the safest.
        norm: What `Wn` sets: "phase" the midpoint of the phase, "delay" the group delay, and "mag"
            the half-power point.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        `(b, a)`, `(zeros, poles, gain)` or an array `(sections, 6)`, as `output` says.

    See Also:
        `butter` says how a traced design reaches its filter.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> len(dsp.signal.bessel(3, 0.2, output="zpk")[1])
        3
    """
    return _design("bessel", "besselap", (N,), Wn, btype, analog, output, fs, norm=norm)


@standard_promotion
def _design(
    family: str,
    prototype: str,
    terms: tuple[Any, ...],
    Wn: ArrayLike,
    btype: BandType,
    analog: bool,
    output: Output,
    fs: float | None,
    **norm: str,
) -> Any:
    if not is_traced(terms, Wn, fs):
        return getattr(scipy.signal, family)(*terms, Wn, btype, analog, output, fs=fs, **norm)
    for name, term in zip(("N", "each ripple", "each ripple"), terms, strict=False):
        checks.number(name, term, 0)
    edges = checks.coefficients("Wn", Wn).reshape(-1)
    output = checks.choice("output", output, Output)
    single = checks.choice("btype", btype, BandType) in get_args(LowPass) + get_args(HighPass)
    if len(edges) != 2 - single:
        raise ValueError(
            f"Wn must hold {2 - single} edges for {btype!r}, got {len(edges)}; "
            "for several filters use jax.vmap"
        )
    if checks.flag("analog", analog) and (output == "sos" or fs is not None):
        raise ValueError(
            f"analog must be False with fs, or with output='sos' for a traced Wn; got {analog}"
        )
    sections = None
    if output == "sos" or (output == "ba" and not analog and 0 < terms[0] <= prototypes.MOST_ORDER):
        sections = getattr(prototypes, family)(
            *terms, edges[0] if single else edges, btype, fs=fs, **norm
        )
    if sections is not None and output == "sos":
        remember_origin(sections, sos := sections.sos)
        return sos
    edges = edges if analog else jnp.tan(half_angle(2 if fs is None else fs, edges, "Wn"))
    zeros, poles, gain = _to_band(getattr(scipy.signal, prototype)(*terms, **norm), edges, btype)
    if not analog:
        gain *= ((1 - zeros).prod() / (1 - poles).prod()).real
        at_nyquist = -jnp.ones(len(poles) - len(zeros), zeros.dtype)
        zeros = jnp.concatenate([(1 + zeros) / (1 - zeros), at_nyquist])
        poles = (1 + poles) / (1 - poles)
    if output == "zpk":
        return zeros, poles, gain
    b, a = gain * _polynomial_of(zeros), _polynomial_of(poles)
    if sections is not None:
        remember_origin(sections, b, a)
    return b, a


def _to_band(prototype: Any, edges: Array, btype: BandType) -> tuple[Array, Array, Array]:
    """An analog low-pass at 1 rad/s, taken to another band (Oppenheim and Schafer, chapter 7)."""
    zeros, poles, gain = prototype
    zeros, poles = (np.atleast_1d(roots).astype(complex) for roots in (zeros, poles))
    excess, width = len(poles) - len(zeros), edges[0] if len(edges) == 1 else edges[1] - edges[0]
    if inverted := btype in get_args(HighPass) + get_args(BandStop):
        gain, zeros, poles = gain * (np.prod(-zeros) / np.prod(-poles)).real, 1 / zeros, 1 / poles
    zeros, poles = (roots.astype(complex_dtype(edges.dtype)) * width for roots in (zeros, poles))
    added = jnp.zeros(excess * (inverted or len(edges) == 2), zeros.dtype)
    if len(edges) == 2:
        square = edges[0] * edges[1]
        halves = ((r / 2, jnp.sqrt(r * r / 4 - square)) for r in (zeros, poles))
        zeros, poles = (jnp.concatenate([h + root, h - root]) for h, root in halves)
        if inverted:
            added = jnp.concatenate([added + s * jnp.sqrt(square) for s in (1j, -1j)])
    return (
        jnp.concatenate([zeros, added]),
        poles,
        float(gain) * width ** (0 if inverted else excess),
    )


def _polynomial_of(roots: Array) -> Array:
    terms: Array = jnp.zeros(len(roots) + 1, roots.dtype).at[0].set(1)
    for root in roots:
        terms = terms - root * shift_time(terms, 1)
    return terms.real


def iirnotch(
    w0: ArrayLike, Q: ArrayLike, fs: float = 2.0, *, xp: Any = None, device: Any = None
) -> tuple[Array, Array]:
    """A notch at `w0` whose half-power points lie `w0 / Q` apart.

    Args:
        w0: The centre frequency, which may be traced.
        Q: The centre frequency over the width between the half-power points; it may be traced.
        fs: The sample rate, in the unit of the frequencies.
        xp: The array namespace of a concrete result, by default NumPy.
        device: The device of a concrete result.

    Returns:
        `(b, a)`, with three coefficients each.

    See Also:
        `iirpeak` keeps what this removes.

    References:
        S. J. Orfanidis, "Introduction to Signal Processing", section 11.3.

    Example:
        >>> dsp.signal.iirnotch(0.5, 1.0)[0].round(3)
        array([ 0.5, -0. ,  0.5])
    """
    if not is_traced(w0, Q, fs):
        return scipy.signal.iirnotch(w0, Q, fs, xp=xp, device=device)
    return _resonance(w0, Q, fs, peak=False)


def iirpeak(
    w0: ArrayLike, Q: ArrayLike, fs: float = 2.0, *, xp: Any = None, device: Any = None
) -> tuple[Array, Array]:
    """A resonator at `w0` whose half-power points lie `w0 / Q` apart.

    Args:
        w0: The centre frequency, which may be traced.
        Q: The centre frequency over the width between the half-power points; it may be traced.
        fs: The sample rate, in the unit of the frequencies.
        xp: The array namespace of a concrete result, by default NumPy.
        device: The device of a concrete result.

    Returns:
        `(b, a)`, with three coefficients each.

    See Also:
        `iirnotch` removes what this keeps.

    References:
        S. J. Orfanidis, "Introduction to Signal Processing", section 11.3.

    Example:
        >>> dsp.signal.iirpeak(0.5, 1.0)[0].round(3)
        array([ 0.5,  0. , -0.5])
    """
    if not is_traced(w0, Q, fs):
        return scipy.signal.iirpeak(w0, Q, fs, xp=xp, device=device)
    return _resonance(w0, Q, fs, peak=True)


@standard_promotion
def _resonance(w0: ArrayLike, Q: ArrayLike, fs: float, peak: bool) -> tuple[Array, Array]:
    """Orfanidis, Introduction to Signal Processing, section 11.3."""
    half, sharpness = half_angle(checks.positive("fs", fs), w0, "w0"), checks.bounded("Q", Q, 0)
    if np.ndim(half) or sharpness.ndim:
        raise ValueError(
            f"w0 and Q must be numbers, got shapes {np.shape(half)} and {sharpness.shape}"
        )
    damping = jnp.tan(half / sharpness) / (jnp.sin(half) * jnp.cos(half))
    sections = Sections(
        bilinear_section(half, (0, damping, 0) if peak else (1, 0, 1), (1, damping, 1))
    )
    b, a = jnp.split(sections.sos[0], 2)
    remember_origin(sections, b, a)
    return b, a


def firwin(
    numtaps: int,
    cutoff: ArrayLike,
    *,
    width: float | None = None,
    window: WindowName = "hamming",
    pass_zero: bool | Literal["lowpass", "highpass", "bandpass", "bandstop"] = True,
    scale: bool = True,
    fs: float | None = None,
) -> Array:
    """The taps of a linear-phase filter by the window method. `cutoff` may be traced.

    Args:
        numtaps: The length. It must be odd if the filter passes Nyquist.
        cutoff: One band edge, or several that rise; they may be traced. Without `fs`, 1 is Nyquist.
        width: If given, the transition width of a Kaiser window that replaces `window`.
        window: A name or tuple for `scipy.signal.get_window`.
        pass_zero: Whether 0 Hz passes; or "lowpass", "highpass", "bandpass" or "bandstop".
        scale: Whether to make the gain exactly 1 in the first pass band.
        fs: The sample rate, in the unit of the frequencies.

    Returns:
        Shape `(numtaps,)`.

    See Also:
        `lfilter` and `convolve` apply the taps.

    References:
        A. V. Oppenheim and R. W. Schafer, "Discrete-Time Signal Processing", chapter 7.

    Example:
        >>> slope = jax.grad(lambda edge: dsp.signal.firwin(3, edge, scale=False)[1])(0.3)
        >>> round(float(slope), 4)
        1.0
    """
    design = windowed if is_traced(cutoff, width, fs) else scipy.signal.firwin
    return design(
        numtaps, cutoff, width=width, window=window, pass_zero=pass_zero, scale=scale, fs=fs
    )
