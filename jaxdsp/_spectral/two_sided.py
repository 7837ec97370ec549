"""Framed transforms with all of their frequencies, from the one-sided kernels.

If U and V are the spectra of a frame's real and imaginary parts, its own is U[k] + i V[k] at
frequency k, and conj(U[k] - i V[k]) at -k.
"""

import dataclasses

from jaxdsp._core.dtypes import Array, complex_of, is_complex, namespace
from jaxdsp._core.framing import Framing
from jaxdsp._core.products import total
from jaxdsp._core.runtime import Runtime
from jaxdsp._core.safe_math import raised_magnitude
from jaxdsp._core.track import Track
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.framed import FrameTransform, framed
from jaxdsp._kernels.synthesis import synthesis

_raised = Elementwise(raised_magnitude)


def any_framed(x: Track, transform: FrameTransform) -> Track:
    """`framed`, or `two_sided` for a complex signal."""
    return (two_sided if is_complex(x) else framed)(x, transform)


def two_sided(x: Track, transform: FrameTransform) -> Track:
    """`framed` without filters, in the order of `fftfreq`. Signal and window may be complex."""
    analysis, n = dataclasses.replace(transform.analysis, power=None), transform.analysis.n_fft
    terms: list[list[Track]] = [[], []]
    for i, data in enumerate(_parts(x.data)):
        for j, window in enumerate(_parts(transform.window)):
            signed = FrameTransform(-window if i + j == 2 else window, analysis)
            terms[(i + j) % 2].append(framed(x.with_data(data), signed))
    U, *V = (total(term.data for term in part) for part in terms if part)
    upper, lower = (U + (turned := 1j * V[0]), U - turned) if V else (U, U)
    y = x.xp.concatenate([upper, lower[..., (n - 1) // 2 : 0 : -1, :].conj()], axis=-2)
    if power := transform.analysis.power:
        y = _raised(x.runtime, y, power=power)
    return terms[0][0].with_data(y, zeroed=True)


def _parts(array: Array) -> list[Array]:
    return [array.real, array.imag] if is_complex(array) else [array]


def two_sided_synthesis(
    spectra: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    framing: Framing,
    size: int,
    runtime: Runtime,
) -> Array:
    """`synthesis` of a complex signal. The window may be complex."""
    xp, n = namespace(spectra), framing.size
    upper = spectra[..., : n // 2 + 1, :]
    lower = xp.concatenate([spectra[..., :1, :], spectra[..., : (n - 1) // 2 : -1, :]], -2).conj()
    halves = (upper + lower) * 0.5, (upper - lower) * -0.5j
    y = [
        complex_of(
            *(synthesis(half, lengths, counts, part, framing, size, runtime) for half in halves)
        )
        for part in _parts(window)
    ]
    return y[0] + 1j * y[1] if is_complex(window) else y[0]
