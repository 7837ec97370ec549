"""The kernel, its shapes and its derivative rules."""

from collections.abc import Sequence
from typing import Any

from jaxdsp._boundary.parts import bilinear
from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import add_all
from jaxdsp._core.shapes import nominal_size
from jaxdsp._ops.correlate import reference
from jaxdsp._primitive import Kernel, Native, one_signal
from jaxdsp._primitive.kernel import is_linear
from jaxdsp._runtime import JAX, Runtime


def correlate(x: Array, h: Array, left: int, size: int, runtime: Runtime = JAX) -> Array:
    """y[n] = sum_k h[k] x[n + k - left] for n < size, with x zero outside its range."""
    return bilinear(lambda *both: _KERNEL(*both, runtime=runtime, left=left, size=size)[0], x, h)


def convolve(x: Array, h: Array, start: int, size: int, runtime: Runtime = JAX) -> Array:
    """Samples [start, start + size) of the full convolution."""
    return correlate(x, h[..., ::-1], h.shape[-1] - 1 - start, size, runtime)


def _tangents(
    operands: Sequence[Array], tangents: Sequence[Array | None], _: Any, *, left: int, size: int
) -> list[Array]:
    (x, h), (dx, dh) = operands, tangents
    pairs = [(a, b) for a, b in ((dx, h), (x, dh)) if a is not None and b is not None]
    return [add_all(correlate(a, b, left, size) for a, b in pairs)]


def _transpose(
    cotangents: Sequence[Array], x: Any, h: Any, *, left: int, size: int
) -> list[Array | None]:
    (g,) = cotangents
    if is_linear(x):
        # Convolution commutes, and its cost follows the taps, so those are the shorter of the two.
        shorter, longer = sorted((h, g), key=lambda v: nominal_size(v.shape[-1:]))
        return [convolve(longer, shorter, left, x.shape[-1]), None]
    return [None, correlate(x, g, left, h.shape[-1])]


_KERNEL = Kernel(
    "correlate", (1, 1), one_signal, reference.slide_taps, cpu=Native.named("correlate", "left")
)
_KERNEL.def_tangents(_tangents)
_KERNEL.def_transpose(_transpose)
