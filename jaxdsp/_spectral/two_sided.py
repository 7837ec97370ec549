"""Framed transforms with all of their frequencies, from the one-sided kernels.

If U and V are the spectra of a frame's real and imaginary parts, its own is U[k] + i V[k] at
frequency k, and conj(U[k] - i V[k]) at -k.
"""

import dataclasses

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, complex_of, is_complex, namespace
from jaxdsp._core.products import add_all
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.elementwise.op import fused_magnitude_power
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._ops.synthesis.op import synthesis
from jaxdsp._runtime import Runtime


def transform_any_frames(x: Track, transform: FrameTransform) -> Track:
    """`transform_frames`, or `two_sided_spectra` for a complex signal."""
    return (two_sided_spectra if is_complex(x) else transform_frames)(x, transform)


def two_sided_spectra(x: Track, transform: FrameTransform) -> Track:
    """All bins of each frame, in the order of `fftfreq`. Signal and window may be complex."""
    analysis, n = dataclasses.replace(transform.analysis, power=None), transform.analysis.n_fft
    terms: list[list[Track]] = [[], []]
    for i, data in enumerate(_parts(x.data)):
        for j, window in enumerate(_parts(transform.window)):
            signed = FrameTransform(-window if i + j == 2 else window, analysis)
            terms[(i + j) % 2].append(transform_frames(x.with_data(data), signed))
    U, *V = (add_all(term.data for term in part) for part in terms if part)
    upper, lower = (U + (turned := 1j * V[0]), U - turned) if V else (U, U)
    y = x.xp.concatenate([upper, lower[..., (n - 1) // 2 : 0 : -1, :].conj()], axis=-2)
    if power := transform.analysis.power:
        y = fused_magnitude_power(y, runtime=x.runtime, power=power)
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
