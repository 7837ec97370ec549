"""Filtering by a transfer function of any order."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, as_array, cast, coefficients, is_traced, namespace
from jaxdsp._core.track import Signal, Track, resized, take_time
from jaxdsp._filters.factoring import factor
from jaxdsp._filters.realisation import Realisation
from jaxdsp._filters.sosfilt import realised, run_sections, run_with_scipy_state
from jaxdsp._kernels.allpole import allpole
from jaxdsp._kernels.correlate import convolve
from jaxdsp._kernels.rational import rational

# A numerator this much longer than the denominator is cheaper, and safer, as a convolution.
_MOST_EXTRA_ZEROS = 8


def lfilter(b: Any, a: Any, x: Signal, *, zi: Any = None) -> Any:
    """Filters by `b / a`, as `scipy.signal.lfilter` does. Nothing is clipped.

    Known coefficients above second order are factored into sections in float64, with a warning if
    they are unstable. Traced ones have been rounded already, which can make a sharp filter
    unstable, and they are slower on an accelerator; for those use `sosfilt`.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`, or 1 for an FIR filter. `a[..., 0]` must not be 0.
        x: Shape `(..., samples)`. The leading axes of `b`, `a` and `x` broadcast.
        zi: The initial state in scipy's layout, `(..., order)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last
        valid sample.

    Example:
        >>> dsp.lfilter([1], [1, -0.5], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    track = Track.of(x)
    b, a = normalised(b, a)
    batch = checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    order = max(b.shape[-1], a.shape[-1]) - 1
    if zi is not None:
        zi = _checked_state(zi, (*batch, order))
    y, zf = _filter(b, a, track, zi)
    return y if zi is None else (y, zf)


def normalised(b: Any, a: Any) -> tuple[Array, Array]:
    """Checks a transfer function, and divides it by `a[..., 0]`."""
    b, a = (c if c.ndim else c[None] for c in (coefficients("b", b), coefficients("a", a)))
    for name, c in (("b", b), ("a", a)):
        if c.shape[-1] == 0:
            raise ValueError(f"{name} must have at least one coefficient, got shape {c.shape}")
    checks.broadcast(b=b.shape[:-1], a=a.shape[:-1])
    if not is_traced(a) and not a[..., 0].all():
        raise ValueError("a[..., 0] must be other than 0, got 0")
    return b / a[..., :1], a / a[..., :1]


def as_sections(b: Array, a: Array) -> Array | None:
    """A normalised transfer function as scipy's sections, if it is to be run as such."""
    if a.shape[-1] == 1 or b.shape[-1] > a.shape[-1] + _MOST_EXTRA_ZEROS:
        return None
    if max(b.shape[-1], a.shape[-1]) <= 3:
        xp = namespace(b, a)
        halves = [resized(c, 3) for c in (b, a)]
        return xp.concatenate(xp.broadcast_arrays(*halves), axis=-1)[..., None, :]
    factors = None if is_traced(b, a) else factor(b, a)
    return None if factors is None else factors.sos


def _checked_state(zi: Any, shape: tuple[int, ...]) -> Array:
    # A known state keeps float64 for now, because a high order amplifies its rounding.
    zi = as_array("zi", zi)
    if zi.dtype.kind == "c":
        raise TypeError(f"zi must be real, got dtype {zi.dtype}")
    fits = zi.ndim == len(shape) and zi.shape[-1] == shape[-1]
    if not fits or any(size not in (1, full) for size, full in zip(zi.shape, shape, strict=True)):
        raise ValueError(f"zi must have shape {shape}, got {zi.shape}")
    return zi


def _filter(b: Array, a: Array, x: Track, zi: Array | None) -> tuple[Signal, Array | None]:
    rounded = cast(b, x.dtype), cast(a, x.dtype), None if zi is None else cast(zi, x.dtype)
    sos = as_sections(b, a)
    if sos is None:
        poles = as_sections(np.ones(1), a)
        stride = 1 if is_traced(a) else np.gcd.reduce(np.nonzero(a)[-1], initial=0).item() or 1
        return _in_two_steps(None if poles is None else realised(poles, x), stride, x, *rounded)
    if zi is None or sos.shape[-2] == 1:
        return _in_sections(realised(sos, x), x, rounded[2])
    _, decay, state_map = factor(b, a)  # type: ignore[misc]
    states = (zi[..., None] * state_map).sum(-2)
    free = realised(decay, x, in_order=True)
    start = free.from_scipy(states.reshape(*states.shape[:-1], free.sections, 2))
    return _with_free_response(realised(sos, x), free, start, x, *rounded)


@jax.jit
def _in_sections(filter_: Realisation, x: Track, zi: Array | None) -> tuple[Signal, Array | None]:
    if zi is None:
        return run_sections(filter_, x)[0].signal(), None
    y, zf = run_with_scipy_state(filter_, x, resized(zi, 2)[..., None, :])
    return y.signal(), zf[..., 0, : zi.shape[-1]]


@jax.jit
def _with_free_response(
    filter_: Realisation, free: Realisation, start: Array, x: Track, b: Array, a: Array, zi: Array
) -> tuple[Signal, Array]:
    forced, _ = run_sections(filter_, x)
    unforced, _ = run_sections(free, x.with_data(jnp.zeros_like(x.data)), start)
    y = forced.with_data(forced.data + unforced.data)
    return y.signal(), _final_state(b, a, x, y.data, zi)


@jax.jit(static_argnums=1)
def _in_two_steps(
    poles: Realisation | None, stride: int, x: Track, b: Array, a: Array, zi: Array | None
) -> tuple[Signal, Array | None]:
    # The direct form's state adds to the first samples of b * x.
    head = np.zeros(0, x.dtype) if zi is None else zi
    if poles is None and stride == 1 < a.shape[-1]:
        y = x.broadcast_with(rational(x.filled(), b, a, head))
    else:
        drive = convolve(x.filled(), b, 0, x.size)
        y = x.broadcast_with(drive if zi is None else drive + resized(zi, x.size))
        if poles is not None:
            y, _ = run_sections(poles, y)
        elif stride > 1:
            y = y.broadcast_with(_by_phase(y.data, a, stride))
    return y.zeroed(), None if zi is None else _final_state(b, a, x, y.data, zi)


def _by_phase(x: Array, a: Array, stride: int) -> Array:
    """1 / a, where all lags are multiples of `stride` as in an echo: each phase runs by itself."""
    steps = -(-x.shape[-1] // stride)
    phases = resized(x, steps * stride).reshape(*x.shape[:-1], steps, stride).swapaxes(-1, -2)
    y = allpole(phases, a[..., None, stride::stride, None]).swapaxes(-1, -2)
    return y.reshape(*y.shape[:-2], steps * stride)[..., : x.shape[-1]]


def _final_state(b: Array, a: Array, x: Track, y: Array, zi: Array) -> Array:
    """zf[k] = zi[N + k] + sum over j > k of (b[j] x[N + k - j] - a[j] y[N + k - j])."""
    order = zi.shape[-1]
    ahead = x.per_row(x.lengths)[..., None] + np.arange(order, dtype=np.int32)
    pending = convolve(take_time(x.data, ahead - order), b, order, order)
    returning = convolve(take_time(y, ahead - order), a, order, order)
    return take_time(zi, ahead) + pending - returning
