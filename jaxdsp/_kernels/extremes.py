"""The means of the lowest and of the highest few values in bands of a spectrogram."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import Runtime
from jaxdsp._kernels.kernel import Kernel, Native, Results
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of

# For each band: its first bin, the bin after its last, and how many values a mean takes.
Bands = tuple[tuple[int, int, int], ...]


def extremes(S: Array, bands: Bands, runtime: Runtime) -> list[Array]:
    """Both means, `(..., bands, frames)`, of `(..., bins, frames)`."""
    return _KERNEL(S, runtime=runtime, bands=bands)


def _results(S: Any, *, bands: Bands) -> Results:
    return [((len(bands), S.shape[-1]), S.dtype)] * 2


def _in_order(band: Array, axis: int) -> Array:
    # JAX 0.10 cannot differentiate `sort` where rows are explicitly sharded.
    return jnp.take_along_axis(band, jnp.argsort(jax.lax.stop_gradient(band), axis), axis)


def _portable(S: Array, *, bands: Bands, sort: Callable[..., Array] = jnp.sort) -> list[Array]:
    lowest, highest = [], []
    for first, last, taken in bands:
        ranked = sort(S[..., first:last, :], -2)
        highest.append(ranked[..., -taken:, :].mean(-2))  # A NaN sorts last.
        lowest.append(jnp.where(jnp.isnan(highest[-1]), np.nan, ranked[..., :taken, :].mean(-2)))
    return [jnp.stack(lowest, -2), jnp.stack(highest, -2)]


def _native(_: Any, *, bands: Bands) -> NativeCall:
    return NativeCall("extremes", {}, [np.array(bands, np.int32)])


_KERNEL = Kernel("extremes", (2,), _results, {"portable": _portable, "cpu": Native(_native)})
_KERNEL.def_tangents(jvp_of(functools.partial(_portable, sort=_in_order)))
