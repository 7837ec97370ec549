"""Linear filters whose coefficients change with every sample."""

from collections.abc import Callable
from typing import Any, Literal, overload

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import (
    Kind,
    Signal,
    Track,
    as_operand,
    as_track,
    check_time_is_last,
    replayable,
    run,
)
from jaxdsp._boundary.padded import Weights
from jaxdsp._boundary.parts import complex_if_any_is, on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, namespace
from jaxdsp._core.slicing import add_to_start, resize_time, shift_time, take_time
from jaxdsp._design.cookbook import clamped_half_angle
from jaxdsp._framing.blocks import block_size, scan_blocks, slice_time
from jaxdsp._ops.allpole.op import allpole as solve
from jaxdsp._ops.allpole.reference import history_terms
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.recurrence.op import recurrence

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
def linear_recurrence(a: Weights, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def linear_recurrence(
    a: Signal, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
@replayable
def linear_recurrence(a: Weights, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Computes `y[n] = a[n] * y[n - 1] + x[n]`.

    Args:
        a: A number, or shape `(..., samples or 1)`; leading axes broadcast with those of `x`.
        x: Shape `(..., samples)`.
        zi: The output before the first sample, `(..., 1)`. By default zero.

    Returns:
        Shape `(..., samples)`. With `zi`, also the last valid output, `(..., 1)`.

    See Also:
        `allpole` has higher orders.

    References:
        G. E. Blelloch, "Prefix sums and their applications", 1990.

    Example:
        >>> dsp.linear_recurrence(jnp.array([0.0, 1.0, 0.5]), jnp.ones(3))
        Array([1., 2., 2.], dtype=float32)
    """
    track = as_track(x, complex_ok=True, precise=True)
    return _check_state_and_run(_first_order, _per_sample("a", a, track), 1, track, zi)


@overload
def allpole(a: Weights, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def allpole(a: Weights, x: Kind | ArrayLike, *, zi: ArrayLike) -> tuple[Kind, jax.Array]: ...
@replayable
def allpole(a: Weights, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Computes `y[n] = x[n] - sum(a[k, n] * y[n - 1 - k] for k in range(order))`.

    Args:
        a: The denominator without its leading 1, shape `(..., order, samples or 1)`. Leading axes
            broadcast with those of `x`.
        x: Shape `(..., samples)`.
        zi: The outputs before the first sample, latest first, `(..., order)`. By default zero.

    Returns:
        Shape `(..., samples)`. With `zi`, also the last valid outputs in the same form.

    See Also:
        `lpc` estimates such a filter, and `svf` stays stable under any modulation.

    Example:
        >>> dsp.allpole(jnp.array([[-1.0], [-1.0]]), jnp.zeros(6).at[0].set(1))
        Array([1., 1., 2., 3., 5., 8.], dtype=float32)
    """
    track = as_track(x, complex_ok=True, precise=True)
    a = as_operand("a", a, track, rank=2, complex_ok=True)
    if not 1 <= a.shape[-2] <= 4096:
        raise ValueError(f"a must have an order from 1 to 4096, got shape {a.shape}")
    return _check_state_and_run(
        run_allpole_with_state, _per_sample("a", a, track, rank=2), 2, track, zi
    )


@replayable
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

    See Also:
        `lowpass_biquad` and its kin are faster for a fixed cutoff.

    References:
        V. Zavalishin, "The Art of VA Filter Design", chapter 4.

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


def _check_state_and_run(
    body: Callable[..., object], a: Array, rank: int, x: Track, zi: ArrayLike | None
) -> Any:
    """`a` has `rank` axes after its leading ones."""
    if zi is None:
        return run(body, x, a, None)
    state, order = as_operand("zi", zi, x, rank=0, complex_ok=True), a.shape[-2] if rank == 2 else 1
    shape = (*jnp.broadcast_shapes(a.shape[:-rank], x.data.shape[:-1]), order)
    if state.shape not in (shape, shape[-1:]):
        raise ValueError(f"zi must have shape {shape}, got {state.shape}")
    return run(body, complex_if_any_is(x, state), a, state)


def _first_order(x: Track, a: Array, zi: Array | None) -> Any:
    return run_allpole_with_state(x, -x.xp.atleast_1d(a)[..., None, :], zi)


def run_allpole(x: Track, a: Array, zi: Array | None) -> Track:
    """The output of `allpole`."""
    drive = x.fill_padding()
    if x.is_padded:
        a = x.xp.where(x.mask[..., None, :], a, 0)
    if zi is not None:
        drive = drive - resize_time(history_terms(a, zi), x.size)
    return x.broadcast_with(solve(drive, a, runtime=x.runtime))


def run_allpole_with_state(x: Track, a: Array, zi: Array | None) -> Any:
    """That, and its last state if there is a first."""
    y = run_allpole(x, a, zi)
    if zi is None:
        return y
    back = x.row_lengths[..., None] - 1 - np.arange(a.shape[-2], dtype=np.int32)
    return y, take_time(y.data, back) + take_time(zi, -1 - back)


def _svf(x: Track, cutoff: Array, Q: Array, nyquist: float, *, mix: tuple[int, int, int]) -> Track:
    xp = x.xp
    if x.is_padded:
        cutoff, Q = xp.where(x.mask, cutoff, nyquist / 2), xp.where(x.mask, Q, 1)
    g, k = _gain_and_damping(xp.asarray(cutoff), Q, nyquist, runtime=x.runtime)
    g, k = (xp.broadcast_to(v, jnp.broadcast_shapes(g.shape, k.shape, (x.size,))) for v in (g, k))

    def filter_part(signal: Array) -> Array:
        def block(first: Any, count: int, last: Any) -> tuple[Array, Any]:
            u, gains, damping = (slice_time(v, first, count) for v in (signal, g, k))
            v, w, a, b, c, d = _step_terms(u, gains, damping, runtime=x.runtime)
            if last is not None:
                s, t = last
                v = add_to_start(v, s + a[..., :1] * s + b[..., :1] * t)
                w = add_to_start(w, t + c[..., :1] * s + d[..., :1] * t)
            states = recurrence((v, w), (a, b, c, d), runtime=x.runtime)
            before = [shift_time(s, 1) for s in states]
            before = before if last is None else list(map(add_to_start, before, last))
            y = _mix_outputs(u, damping, *states, *before, runtime=x.runtime, mix=mix)
            return y, [s[..., -1:] for s in states]

        return scan_blocks(x.runtime, block, None, x.size, block_size(x.runtime, signal.shape, 8))[
            0
        ]

    return x.broadcast_with(on_real_and_imag(filter_part, x.fill_padding()))


@Elementwise
def _gain_and_damping(cutoff: Array, Q: Array, nyquist: float) -> tuple[Array, Array]:
    xp = namespace(cutoff)
    return xp.tan(clamped_half_angle(cutoff / nyquist)), 1 / xp.maximum(Q, 1e-6)


@Elementwise
def _step_terms(u: Array, g: Array, k: Array) -> tuple[Array, ...]:
    """The terms of the integrators' step, which never lengthens s, whatever g and k are.

    s1' = s1 - 2 h (g + k) s1 - 2 h s2 + 2 h u, and s2' = s2 + 2 h s1 - 2 h g s2 + 2 h g u
    (Zavalishin, The Art of VA Filter Design).
    """
    h = 2 * g / (1 + g * (g + k))
    return h * u, h * g * u, -h * (g + k), -h, h, -h * g


@Elementwise
def _mix_outputs(u: Array, k: Array, *states: Array, mix: tuple[int, int, int]) -> Array:
    """Each integrator's output is the mean of its state and its next state."""
    band, low = ((states[i] + states[i + 2]) / 2 for i in range(2))
    return mix[0] * u + mix[1] * k * band + mix[2] * low
