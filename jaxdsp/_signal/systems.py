"""Simulating a linear system, discrete or continuous."""

import math
from collections.abc import Sequence
from typing import Any

import jax.scipy.linalg
import numpy as np

from jaxdsp._boundary import Track, answers_in_kind, as_track, run
from jaxdsp._boundary.padded import UnpaddedSignal
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    in_precision_of,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._core.lazy import scipy
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import pad_time, take_time
from jaxdsp._design.transfer import normalise_coefficients
from jaxdsp._ops.allpole.op import periodic_allpole
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._signal.arguments import (
    DOUBLE,
    check_one_filter,
    common_dtype,
    given_dtype,
    unwrap_signal,
)

_MOST_STATES = 2048


@answers_in_kind
@standard_promotion
def dlsim(
    system: Any, u: UnpaddedSignal, t: ArrayLike | None = None, x0: ArrayLike | None = None
) -> tuple[Any, ...]:
    """The response of x[k + 1] = A x[k] + B u[k], y[k] = C x[k] + D u[k].

    Args:
        system: A `dlti`, `(num, den, dt)`, `(zeros, poles, gain, dt)` or `(A, B, C, D, dt)`.
            Polynomials and matrices may be traced.
        u: Shape `(steps,)` or `(steps, inputs)`. Time comes first, so it cannot be a `Padded`.
        t: The concrete times of `u`, between which it is interpolated. By default, `dt` apart.
        x0: The first state, by default zero.

    Returns:
        The times, the outputs `(steps, outputs)`, and for matrices the states `(steps, states)`.

    See Also:
        `lfilter` is faster for one input and one output.

    Example:
        >>> dsp.signal.dlsim(([1], [1, -0.5], 1.0), jnp.ones(4))[1].T
        Array([[0.  , 1.  , 1.5 , 1.75]], dtype=float32)
    """
    (A, B, C, D), dt, with_states = _checked_discrete(system)
    start = _checked_start("x0", x0, len(A))
    track = _checked_input("u", u, A, B, C, D, start)
    steps, inputs = [*track.data.shape, 1, 1][:2]
    if track.is_padded or track.data.ndim > 2 or inputs != B.shape[1]:
        raise ValueError(
            f"u must be an array of shape (steps, {B.shape[1]}), got {track.data.shape}"
        )
    times, reading = dt * np.arange(steps), None
    if t is not None:
        times, (before, shares) = _interpolation_points(t, steps, dt)
        reading = before, in_precision_of(shares, track.dtype)
    checks.integer("the steps times the states", len(times) * len(A), 0)
    y, states = run(
        _simulate, track, [in_precision_of(m, track.dtype) for m in (A, B, C, D, start)], reading
    )
    return (times, y, states) if with_states else (times, y)


@answers_in_kind
@standard_promotion
def lsim(
    system: Any,
    U: UnpaddedSignal | None,
    T: UnpaddedSignal,
    X0: ArrayLike | None = None,
    interp: bool = True,
) -> tuple[Any, ...]:
    """The response of x' = A x + B u, y = C x + D u, which is exact at the times `T`.

    Args:
        system: An `lti`, `(num, den)`, `(zeros, poles, gain)` or `(A, B, C, D)`. Polynomials and
            matrices may be traced.
        U: Shape `(steps,)` or `(steps, inputs)`; or None or 0 for no input. Time comes first, so it
            cannot be a `Padded`.
        T: The concrete times of `U`, evenly spaced, from 0 or later.
        X0: The state at time 0, by default zero.
        interp: Whether the input goes in a line from each value to the next, or else is held.

    Returns:
        The times, the outputs `(steps, outputs)` and the states `(steps, states)`, less any axis of
        size 1.

    See Also:
        `dlsim` simulates a discrete system.

    Example:
        >>> dsp.signal.lsim(([1], [1, 0]), jnp.arange(4.0), np.arange(4))[1].round(4)
        Array([0. , 0.5, 2. , 4.5], dtype=float32)
    """
    A, B, C, D = _checked_continuous(system)
    times, start = _checked_times(unwrap_signal(T)), _checked_start("X0", X0, len(A))
    shape = len(times), B.shape[1]
    checks.integer("the steps times the states", len(times) * len(A), 0)
    track = _checked_input("U", T if U is None else U, A, B, C, D, start)
    fits = [*track.data.shape, 1, 1][: max(track.data.ndim, 2)] == list(shape)
    if U is None or not (fits or is_traced(track.data) or np.asarray(track.data).any()):
        track = track.with_data(np.zeros(shape, track.dtype))
    elif track.is_padded or not fits:
        raise ValueError(f"U must be an array of shape {shape}, got {track.data.shape}")
    step = (times[-1] - times[0]) / max(len(times) - 1, 1)
    F, held, rising = _discretise(A, B, step)
    rising = rising * checks.flag("interp", interp)
    start = matmul(_exponential(A * float(times[0])), start) if times[0] else start
    matrices = F, held - rising, rising, C, D, start
    return times, *run(_follow, track, [in_precision_of(m, track.dtype) for m in matrices])


def _checked_start(name: str, value: ArrayLike | None, size: int) -> Array:
    start = checks.coefficients(name, 0.0 if value is None else value, complex_ok=True).reshape(-1)
    checks.fits(name, start.shape, (size,))
    return start + np.zeros(size, start.dtype)


def _checked_input(name: str, u: Any, *others: Array) -> Track:
    promoted = common_dtype(given_dtype(name, u), DOUBLE.dtype, *(m.dtype for m in others))
    return as_track(u, name, rank=0, complex_ok=True, precise=True, promoted=promoted)


def _checked_times(T: ArrayLike) -> np.ndarray:
    if is_traced(times := checks.coefficients("T", T)):
        raise TypeError("T must be concrete, got a traced value; close over it in jax.jit")
    times = np.atleast_1d(times)
    steps = np.diff(times)
    # Times that were rounded to single precision still count as evenly spaced.
    slack = 4 * np.finfo(common_dtype(given_dtype("T", T))).eps * abs(times).max(initial=0)
    if (
        times.ndim != 1
        or not times.size
        or times[0] < 0
        or not np.allclose(steps, steps[:1], atol=slack)
    ):
        raise ValueError(f"T must be one or more evenly spaced times from 0 on, got {T!r:.80}")
    return times


def _checked_continuous(system: Any) -> list[Array]:
    listed = isinstance(system, tuple | list)
    if isinstance(system, scipy.signal.dlti):
        raise AttributeError("system must be continuous, got a dlti; simulate that with dlsim")
    if not (isinstance(system, scipy.signal.lti) or (listed and 2 <= len(system) <= 4)):
        raise ValueError(f"system must be an lti or a tuple of 2 to 4 items, got {system!r:.80}")
    if listed and is_traced(system) and len(system) != 3:
        return _checked_matrices(system if len(system) == 4 else _companion(*system))
    model = (scipy.signal.lti(*system) if listed else system).to_ss()
    return _checked_matrices([model.A, model.B, model.C, model.D])


def _checked_discrete(system: Any) -> tuple[list[Array], float, bool]:
    """The four matrices, the step, and whether the states are the caller's own."""
    listed = isinstance(system, tuple | list)
    if isinstance(system, scipy.signal.lti):
        raise AttributeError("system must be discrete, got an lti; convert it with to_discrete")
    if not (isinstance(system, scipy.signal.dlti) or (listed and 3 <= len(system) <= 5)):
        raise ValueError(f"system must be a dlti or a tuple of 3 to 5 items, got {system!r:.80}")
    if listed and is_traced(system) and len(system) != 4:
        *parts, dt = system
        matrices, own = (parts if len(parts) == 4 else _companion(*parts)), len(parts) == 4
    else:
        model = scipy.signal.dlti(*system[:-1], dt=system[-1]) if listed else system
        own, dt, model = isinstance(model, scipy.signal.StateSpace), model.dt, model.to_ss()
        matrices = [model.A, model.B, model.C, model.D]
    return _checked_matrices(matrices), 1.0 if dt is True else checks.positive("dt", dt), own


def _checked_matrices(matrices: Sequence[ArrayLike]) -> list[Array]:
    checked = (
        checks.coefficients(n, m, complex_ok=True) for n, m in zip("ABCD", matrices, strict=True)
    )
    A, B, C, D = (namespace(m).atleast_2d(m) for m in checked)
    size = checks.integer("the number of states", len(A), 0, _MOST_STATES)
    if (A.shape, B.shape, C.shape, D.ndim) != ((size, size), (size, D.shape[1]), (len(D), size), 2):
        raise ValueError(
            f"A, B, C and D must fit together, got shapes {[m.shape for m in (A, B, C, D)]}"
        )
    return [A, B, C, D]


def _companion(num: ArrayLike, den: ArrayLike) -> list[Array]:
    """The controller form, whose states are those of `tf2ss`."""
    check_one_filter(num=num, den=den)
    b, a = normalise_coefficients(num, den)
    if len(b) > len(a):
        raise ValueError(f"num must be no longer than den, got {len(b)} and {len(a)} terms")
    b, order = pad_time(b, len(a) - len(b), 0), len(a) - 1
    first = np.eye(order, 1, dtype=a.dtype)
    return [
        np.eye(order, k=-1, dtype=a.dtype) - first * a[1:],
        first,
        (b[1:] - b[0] * a[1:])[None],
        b[:1, None],
    ]


def _interpolation_points(
    t: ArrayLike, steps: int, dt: float
) -> tuple[np.ndarray, tuple[Array, Array]]:
    """The output's times, and for each the input before it and the share of the next."""
    given = checks.coefficients("t", t)
    if is_traced(given) or given.shape != (steps,) or steps < 2 or (np.diff(given) <= 0).any():
        raise ValueError(
            f"t must be concrete and rising, with one time for each of the {steps} steps of "
            f"u, at least 2; got {t!r:.80}"
        )
    count = checks.integer("the number of steps", math.floor(given[-1] / dt) + 1)
    times = np.linspace(0, given[-1], count)
    before = np.clip(np.searchsorted(given, times, "right") - 1, 0, steps - 2)
    return times, (before.astype(np.int32), (times - given[before]) / np.diff(given)[before])


def _exponential(M: Array) -> Array:
    return (jax.scipy.linalg if is_traced(M) else scipy.linalg).expm(M)


def _discretise(A: Array, B: Array, step: float) -> tuple[Array, Array, Array]:
    """What one step makes of a state, of an input held at 1, and of one that rises from 0 to 1.

    The input and its slope are further states, so all three are blocks of one matrix exponential
    (Van Loan, 1978).
    """
    xp, (n, m) = namespace(A, B), B.shape
    top = pad_time(xp.concatenate([A, B], -1) * float(step), 0, m)
    E = _exponential(xp.concatenate([top, np.eye(2 * m, n + 2 * m, n + m, top.dtype)]))
    return E[:n, :n], E[:n, n : n + m], E[:n, n + m :]


def _simulate(
    u: Track, system: list[Array], reading: tuple[Array, Array] | None
) -> tuple[Array, Array]:
    A, B, C, D, start = system
    inputs = u.data.reshape(-1, B.shape[1]).T
    if reading is not None:
        before, shares = reading
        inputs = inputs[:, before] * (1 - shares) + inputs[:, before + 1] * shares
    return _respond(u.with_data(inputs), inputs[:, :-1], A, B, C, D, start)


def _follow(u: Track, system: list[Array]) -> tuple[Array, ...]:
    """Each step is driven by the inputs at both of its ends."""
    (A, from_start, from_end, C, D, start), join = system, u.xp.concatenate
    inputs, B = u.data.reshape(-1, D.shape[1]).T, join([from_start, from_end], -1)
    found = _respond(u.with_data(inputs), join([inputs[:, :-1], inputs[:, 1:]]), A, B, C, D, start)
    return tuple(v.squeeze() for v in found)


def _respond(
    u: Track, drive: Array, A: Array, B: Array, C: Array, D: Array, start: Array
) -> tuple[Array, Array]:
    """The outputs and the states of x[k + 1] = A x[k] + B drive[k], with time first."""
    xp, y, size = u.xp, matrix_product(D, u.data, u.runtime), len(A)
    if size == 0 or u.size == 0:
        return y.T, xp.zeros((u.size, size), y.dtype)
    # With the states of each step in a row, the system is one recursion with periodic coefficients.
    terms = xp.concatenate([start[None], matrix_product(B, drive, u.runtime).T]).reshape(-1)
    columns = size + np.arange(size)[:, None] - np.arange(1, 2 * size)
    a = -take_time(A, columns.astype(np.int32)).T
    states = periodic_allpole(terms, a, runtime=u.runtime).reshape(u.size, size)
    return (y + matrix_product(C, states.T, u.runtime)).T, states
