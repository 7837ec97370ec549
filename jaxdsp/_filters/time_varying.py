"""Linear filters whose coefficients change with every sample."""

from collections.abc import Callable
from typing import Any, Literal, overload

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.audio import check_time_is_last
from jaxdsp._core.blocks import block_size, scanned, steps_from
from jaxdsp._core.boundary import as_operand, as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.padded import Kind, Signal
from jaxdsp._core.parts import by_parts, complex_with
from jaxdsp._core.slicing import delayed, plus_start, resized, take_time
from jaxdsp._core.track import Track
from jaxdsp._design.cookbook import clamped_half_angle
from jaxdsp._kernels.allpole import allpole as solve
from jaxdsp._kernels.allpole_blocks import carried
from jaxdsp._kernels.elementwise import Elementwise
from jaxdsp._kernels.recurrence import recurrence

SvfMode = Literal["lowpass", "highpass", "bandpass", "notch", "allpass"]
# Each mode's share of the input, of the unit-gain band-pass and of the low-pass.
_SVF_MODES = {
    "lowpass": (0, 0, 1),
    "highpass": (1, -1, -1),
    "bandpass": (0, 1, 0),
    "notch": (1, -1, 0),
    "allpass": (1, -2, 0),
}


@overload
def linear_recurrence(a: Signal, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def linear_recurrence(
    a: Signal, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
def linear_recurrence(a: Signal, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Computes `y[n] = a[n] * y[n - 1] + x[n]`.

    Args:
        a: A number, or shape `(..., samples or 1)`; leading axes broadcast with those of `x`.
        x: Shape `(..., samples)`.
        zi: The output before the first sample, `(..., 1)`. By default zero.

    Returns:
        Shape `(..., samples)`. With `zi`, also the last valid output, `(..., 1)`.

    Example:
        >>> dsp.linear_recurrence(jnp.array([0.0, 1.0, 0.5]), jnp.ones(3))
        Array([1., 2., 2.], dtype=float32)
    """
    track = as_track(x, complex_ok=True, precise=True)
    return _recursed(_first_order, _per_sample("a", a, track), 1, track, zi)


@overload
def allpole(a: Signal, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def allpole(a: Signal, x: Kind | ArrayLike, *, zi: ArrayLike) -> tuple[Kind, jax.Array]: ...
def allpole(a: Signal, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Computes `y[n] = x[n] - sum(a[k, n] * y[n - 1 - k] for k in range(order))`.

    Args:
        a: The denominator without its leading 1, shape `(..., order, samples or 1)`. Leading axes
            broadcast with those of `x`.
        x: Shape `(..., samples)`.
        zi: The outputs before the first sample, latest first, `(..., order)`. By default zero.

    Returns:
        Shape `(..., samples)`. With `zi`, also the last valid outputs in the same form.

    Example:
        >>> dsp.allpole(jnp.array([[-1.0], [-1.0]]), jnp.zeros(6).at[0].set(1))
        Array([1., 1., 2., 3., 5., 8.], dtype=float32)
    """
    track = as_track(x, complex_ok=True, precise=True)
    a = as_operand("a", a, track, rank=2, complex_ok=True)
    if not 1 <= a.shape[-2] <= 4096:
        raise ValueError(f"a must have an order from 1 to 4096, got shape {a.shape}")
    return _recursed(apply_allpole, _per_sample("a", a, track, rank=2), 2, track, zi)


def svf(
    x: Kind | ArrayLike,
    sample_rate: float,
    cutoff_freq: Signal,
    Q: Signal = 0.707,
    *,
    mode: SvfMode = "lowpass",
) -> Kind:
    """A trapezoidal state-variable filter, which stays stable however fast it is modulated.

    With constant arguments it equals the biquad of the same name.

    Args:
        x: Shape `(..., samples)`.
        sample_rate: In Hz.
        cutoff_freq: In Hz: a number, or shape `(..., samples or 1)`.
        Q: Above 0, in the same forms.
        mode: "lowpass", "highpass", "bandpass", "notch" or "allpass".

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> dsp.svf(jnp.ones(800), 16000, jnp.geomspace(100, 4000, 800), Q=4.0).shape
        (800,)
    """
    track = as_track(x, complex_ok=True, precise=True)
    rate = checks.positive("sample_rate", sample_rate)
    check_time_is_last(track)
    mix = _SVF_MODES[checks.choice("mode", mode, SvfMode)]
    cutoff, Q = _per_sample("cutoff_freq", cutoff_freq, track), _per_sample("Q", Q, track)
    checks.broadcast(cutoff_freq=cutoff.shape[:-1], Q=Q.shape[:-1], x=track.data.shape[:-1])
    # Values beside padding may be anything.
    if not track.is_padded or cutoff.shape[-1:] in ((), (1,)):
        checks.bounded("cutoff_freq", cutoff, 0, rate / 2)
    if not track.is_padded or Q.shape[-1:] in ((), (1,)):
        checks.bounded("Q", Q, 0)
    return run(_svf, track, cutoff, Q, rate / 2, mix=mix)


def _per_sample(name: str, value: Signal, x: Track, rank: int = 1) -> Array:
    array = as_operand(name, value, x, rank=0, complex_ok=name == "a")
    if array.ndim and array.shape[-1] not in (1, x.size):
        raise ValueError(
            f"{name} must have 1 or {x.size} values along time, got shape {array.shape}"
        )
    checks.broadcast(**{name: array.shape[:-rank]}, x=x.data.shape[:-1])
    return array


def _recursed(
    body: Callable[..., object], a: Array, rank: int, x: Track, zi: ArrayLike | None
) -> Any:
    """`a` has `rank` axes after its leading ones."""
    if zi is None:
        return run(body, x, a, None)
    state, order = as_operand("zi", zi, x, rank=0, complex_ok=True), a.shape[-2] if rank == 2 else 1
    shape = (*jnp.broadcast_shapes(a.shape[:-rank], x.data.shape[:-1]), order)
    if state.shape not in (shape, shape[-1:]):
        raise ValueError(f"zi must have shape {shape}, got {state.shape}")
    return run(body, complex_with(x, state), a, state)


def _first_order(x: Track, a: Array, zi: Array | None) -> Any:
    return apply_allpole(x, -x.xp.atleast_1d(a)[..., None, :], zi)


def recursed(x: Track, a: Array, zi: Array | None) -> Track:
    """The output of `allpole`."""
    drive = x.filled()
    if x.is_padded:
        a = x.xp.where(x.mask[..., None, :], a, 0)
    if zi is not None:
        drive = drive - resized(carried(a, zi), x.size)
    return x.broadcast_with(solve(drive, a, runtime=x.runtime))


def apply_allpole(x: Track, a: Array, zi: Array | None) -> Any:
    """That, and its last state if there is a first."""
    y = recursed(x, a, zi)
    if zi is None:
        return y
    back = x.row_lengths[..., None] - 1 - np.arange(a.shape[-2], dtype=np.int32)
    return y, take_time(y.data, back) + take_time(zi, -1 - back)


def _svf(x: Track, cutoff: Array, Q: Array, nyquist: float, *, mix: tuple[int, int, int]) -> Track:
    xp = x.xp
    if x.is_padded:
        cutoff, Q = xp.where(x.mask, cutoff, nyquist / 2), xp.where(x.mask, Q, 1)
    g, k = _tuned(x.runtime, xp.asarray(cutoff), Q, nyquist)
    g, k = (xp.broadcast_to(v, jnp.broadcast_shapes(g.shape, k.shape, (x.size,))) for v in (g, k))

    def filtered(signal: Array) -> Array:
        def block(first: Any, count: int, last: Any) -> tuple[Array, Any]:
            u, gains, damping = (steps_from(v, first, count) for v in (signal, g, k))
            v, w, a, b, c, d = _stepped(x.runtime, u, gains, damping)
            if last is not None:
                s, t = last
                v = plus_start(v, s + a[..., :1] * s + b[..., :1] * t)
                w = plus_start(w, t + c[..., :1] * s + d[..., :1] * t)
            states = recurrence((v, w), (a, b, c, d), runtime=x.runtime)
            before = [delayed(s, 1) for s in states]
            before = before if last is None else list(map(plus_start, before, last))
            y = _mixed(x.runtime, u, damping, *states, *before, mix=mix)
            return y, [s[..., -1:] for s in states]

        return scanned(x.runtime, block, None, x.size, block_size(x.runtime, signal.shape, 8))[0]

    return x.broadcast_with(by_parts(filtered, x.filled()))


@Elementwise
def _tuned(cutoff: Array, Q: Array, nyquist: float) -> tuple[Array, Array]:
    xp = namespace(cutoff)
    return xp.tan(clamped_half_angle(cutoff / nyquist)), 1 / xp.maximum(Q, 1e-6)


@Elementwise
def _stepped(u: Array, g: Array, k: Array) -> tuple[Array, ...]:
    """The terms of the integrators' step, which never lengthens s, whatever g and k are.

    s1' = s1 - 2 h (g + k) s1 - 2 h s2 + 2 h u, and s2' = s2 + 2 h s1 - 2 h g s2 + 2 h g u
    (Zavalishin, The Art of VA Filter Design).
    """
    h = 2 * g / (1 + g * (g + k))
    return h * u, h * g * u, -h * (g + k), -h, h, -h * g


@Elementwise
def _mixed(u: Array, k: Array, *states: Array, mix: tuple[int, int, int]) -> Array:
    """Each integrator's output is the mean of its state and its next state."""
    band, low = ((states[i] + states[i + 2]) / 2 for i in range(2))
    return mix[0] * u + mix[1] * k * band + mix[2] * low
