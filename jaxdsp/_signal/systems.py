"""Simulating a discrete linear system."""

import math
from typing import Any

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
from jaxdsp._core.slicing import pad_time, take_time
from jaxdsp._design.transfer import normalise_coefficients
from jaxdsp._ops.allpole.op import periodic_allpole
from jaxdsp._ops.conv1d.op import matrix_product
from jaxdsp._signal.arguments import DOUBLE, check_one_filter, common_dtype, given_dtype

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
    (A, B, C, D), dt, with_states = _checked_system(system)
    start = checks.coefficients(
        "x0", np.zeros(len(A)) if x0 is None else x0, complex_ok=True
    ).reshape(-1)
    checks.fits("x0", start.shape, (len(A),))
    start = start + np.zeros(len(A), start.dtype)
    track = as_track(
        u,
        "u",
        rank=0,
        complex_ok=True,
        precise=True,
        promoted=common_dtype(given_dtype("u", u), *(m.dtype for m in (DOUBLE, A, B, C, D, start))),
    )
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


def _checked_system(system: Any) -> tuple[list[Array], float, bool]:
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
    checked = (
        checks.coefficients(n, m, complex_ok=True) for n, m in zip("ABCD", matrices, strict=True)
    )
    A, B, C, D = (namespace(m).atleast_2d(m) for m in checked)
    size = checks.integer("the number of states", len(A), 0, _MOST_STATES)
    if (A.shape, B.shape, C.shape, D.ndim) != ((size, size), (size, D.shape[1]), (len(D), size), 2):
        raise ValueError(
            f"A, B, C and D must fit together, got shapes {[m.shape for m in (A, B, C, D)]}"
        )
    return [A, B, C, D], 1.0 if dt is True else checks.positive("dt", dt), own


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


def _simulate(
    u: Track, system: list[Array], reading: tuple[Array, Array] | None
) -> tuple[Array, Array]:
    (A, B, C, D, start), xp = system, u.xp
    inputs, size = u.data.reshape(-1, B.shape[1]).T, len(A)
    if reading is not None:
        before, shares = reading
        inputs = inputs[:, before] * (1 - shares) + inputs[:, before + 1] * shares
    y, steps = matrix_product(D, inputs, u.runtime), inputs.shape[1]
    if size == 0 or steps == 0:
        return y.T, xp.zeros((steps, size), y.dtype)
    # With the states of each step in a row, the system is one recursion with periodic coefficients.
    drive = xp.concatenate([start[None], matrix_product(B, inputs[:, :-1], u.runtime).T]).reshape(
        -1
    )
    columns = size + np.arange(size)[:, None] - np.arange(1, 2 * size)
    a = -take_time(A, columns.astype(np.int32)).T
    states = periodic_allpole(drive, a, runtime=u.runtime).reshape(steps, size)
    return (y + matrix_product(C, states.T, u.runtime)).T, states
