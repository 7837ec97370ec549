"""The definition, which NumPy runs too."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxdsp._core.dtypes import Array, to_double
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._core.slicing import resize_time, split_time, stack_arrays
from jaxdsp._framing.blocks import block_size, slice_time, sum_blocks
from jaxdsp._framing.framing import cut_frames
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.fft.op import dft
from jaxdsp._ops.toeplitz.op import solve_toeplitz
from jaxdsp._runtime import JAX, Runtime

# The least share of the energy that counts.
_FLOOR = 1e-12
# A target with an empty band can make the system singular. So it is solved with white noise of each
# of these levels added, and the first solution that is complete is taken.
_LOADINGS = 0, 1e-15, 1e-13, 1e-11


def correlate_by_fft(signals: Array, y: Array, lags: int, runtime: Runtime) -> Array:
    """sum_n signals[n + k] y[n] for k < lags, from the summed cross-spectra of short pieces."""
    size = max(4 << (lags - 1).bit_length(), 256)
    pieces = split_time(y, hop := size - lags + 1)
    runs = cut_frames(signals, size, hop, pieces.shape[-2])
    ours, wanted = (dft(resize_time(v, size), "rfft", size, 1, runtime) for v in (runs, pieces))
    return dft((ours * wanted.conj()).sum(-2), "irfft", size, 1 / size, runtime)[..., :lags]


def correlate_directly(signals: Array, y: Array, lags: int, runtime: Runtime) -> Array:
    """The same for a TPU, which has no complex128."""
    return correlate(signals, y, 0, lags, runtime)


def ratio_in_db(
    correlations: Callable[..., Array], x: Array, y: Array, *, taps: int, runtime: Runtime = JAX
) -> list[Array]:
    """The kernel. With c and R for x's and y's correlations with y, y explains c' R⁻¹ c."""
    xp, shape = runtime.xp, jax.lax.broadcast_shapes(x.shape, y.shape)
    both = stack_arrays(*(xp.broadcast_to(v, shape) for v in (x, y)))
    both = resize_time(both, shape[-1] + taps)

    def sums(first: Any, count: int) -> tuple[Array, Array]:
        run = to_double(slice_time(both, first, count + taps))
        ours, wanted = run[..., :count]
        return correlations(run, wanted, taps, runtime), (ours**2).sum(-1)

    size = max(block_size(runtime, shape, 16, many_passes=True), min(16 * taps, shape[-1]))
    (cross, own), energy = sum_blocks(runtime, sums, shape[-1], size)
    loaded = own[..., None, :] * (1 + np.outer(_LOADINGS, np.arange(taps) == 0)).astype(own.dtype)
    filters = solve_toeplitz(loaded, cross[..., None, :], runtime)
    candidates = (cross[..., None, :] * filters).sum(-1)
    explained = candidates[..., -1]
    for i in reversed(range(len(_LOADINGS) - 1)):
        explained = xp.where(filters[..., i, -1] == 0, explained, candidates[..., i])
    share = explained / xp.where(energy == 0, 1, energy)
    ratio = maximum_or_nan(share, _FLOOR) / maximum_or_nan(1 - share, _FLOOR)
    return [(10 * xp.log10(ratio)).astype(x.dtype)]
