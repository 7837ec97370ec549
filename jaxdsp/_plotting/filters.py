"""Pictures of filters."""

from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import resize_time
from jaxdsp._design.response import freqz, freqz_sos
from jaxdsp._design.sections import Sections, as_cascade
from jaxdsp._design.transfer import normalise_coefficients
from jaxdsp._plotting.canvas import Axes, checked_axes

_POINTS = 2048
_RANGE_DB = 120


def frequency_response(
    system: Sections | tuple[Any, Any] | Any,
    sample_rate: float,
    *,
    phase: bool = False,
    log: bool = True,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws a filter's gain in dB, with one line for each filter of a bank.

    Args:
        system: `Sections`, an `sos` array, or a tuple `(b, a)`.
        sample_rate: In Hz.
        phase: Whether to draw the unwrapped phase in degrees instead.
        log: Whether the frequency axis is logarithmic.
        ax: The matplotlib axes to draw on; by default those of a new figure.
        **style: For matplotlib's `plot`, such as `label`.

    Returns:
        The axes.

    See Also:
        `jaxdsp.freqz` gives the numbers.

    Example:
        >>> ax = dsp.plot.frequency_response(dsp.design.lowpass(16000, [500.0, 2000.0]), 16000)
        >>> len(ax.lines)
        2
    """
    nyquist = checks.positive("sample_rate", sample_rate) / 2
    log, phase = checks.flag("log", log), checks.flag("phase", phase)
    hz = np.geomspace(nyquist / 2000, nyquist, _POINTS) if log else np.linspace(0, nyquist, _POINTS)
    if isinstance(system, tuple):
        response = freqz(*_polynomials(system), hz, fs=sample_rate)[1]
    else:
        response = freqz_sos(system, hz, fs=sample_rate)[1]
    response, ax = response.reshape(-1, _POINTS), checked_axes(ax)
    if phase:
        values = np.degrees(np.unwrap(np.angle(response)))
    else:
        values = 20 * np.log10(np.maximum(np.abs(response), 1e-20))
        values = np.maximum(values, values.max(initial=-400) - _RANGE_DB)
    ax.plot(hz, values.T, **style)
    ax.set(xscale="log" if log else "linear", xlim=hz[[0, -1]], xlabel="frequency (Hz)")
    ax.set_ylabel("phase (degrees)" if phase else "gain (dB)")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.grid(True, "both", alpha=0.25)
    return ax


def poles_zeros(
    system: Sections | tuple[Any, Any] | Any, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draws one filter's poles as crosses and its zeros as rings, with a count where they repeat.

    Args:
        system: `Sections`, an `sos` array, or a tuple `(b, a)`.
        ax: The matplotlib axes to draw on; by default those of a new figure.
        **style: For matplotlib's `plot`, such as `color`.

    Returns:
        The axes.

    See Also:
        `frequency_response` draws the gain.

    Example:
        >>> dsp.plot.poles_zeros(([1], [1, -0.5])).lines[-1].get_xydata()
        array([[0.5, 0. ]])
    """
    if isinstance(system, tuple):
        b, a = (c[None] for c in _polynomials(system))
    else:
        b, a = np.split(as_cascade(system).sos, 2, -1)
    if b.ndim != 2 or a.ndim != 2:
        raise ValueError("system must be one filter, got a bank of them")
    found: tuple[list[complex], list[complex]] = [], []
    for section in zip(b, a, strict=True):
        # Both become polynomials in z of the section's true order.
        size = max(len(np.trim_zeros(c, "b")) for c in section)
        for roots, c in zip(found, section, strict=True):
            roots.extend(np.roots(resize_time(c, size)))
    while all(0 in roots for roots in found):  # An odd order leaves a pair that cancels.
        for roots in found:
            roots.remove(0)
    ax = checked_axes(ax, 4, 4)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 361))
    ax.plot(circle.real, circle.imag, color="0.7", linewidth=0.8)
    for roots, marker in zip(found, "ox", strict=True):
        (line,) = ax.plot(np.real(roots), np.imag(roots), marker, fillstyle="none", **style)
        style = style | {"color": line.get_color(), "label": None}
        for root, count in zip(*np.unique(np.round(roots, 5), return_counts=True), strict=True):
            if count > 1:
                ax.annotate(count, (root.real, root.imag), (5, 5), textcoords="offset points")
    ax.set(aspect="equal", xlabel="real", ylabel="imaginary")
    ax.grid(True, alpha=0.25)
    return ax


def _polynomials(system: tuple[Any, ...]) -> tuple[Array, Array]:
    if len(system) != 2:
        raise ValueError(f"system must be (b, a) if it is a tuple, got {len(system)} items")
    return normalise_coefficients(*system)
