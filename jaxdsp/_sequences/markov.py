"""The likeliest states of a hidden Markov model."""

from typing import Any, Literal, overload

import jax
import numpy as np

from jaxdsp._boundary import Kind, Track, as_track, refuse_any, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, is_traced, namespace
from jaxdsp._core.slicing import shift_time, take_time
from jaxdsp._ops.elementwise.op import Elementwise
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._ops.viterbi.op import Chain, likeliest_path

_MOST_STATES = 4096


@overload
def viterbi(
    prob: Kind | ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = ...,
    return_logp: Literal[False] = ...,
    transition_min_prob: float | None = ...,
) -> Kind: ...
@overload
def viterbi(
    prob: Kind | ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = ...,
    return_logp: Literal[True],
    transition_min_prob: float | None = ...,
) -> tuple[Kind, jax.Array]: ...
@replayable
def viterbi(
    prob: Kind | ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = None,
    return_logp: bool = False,
    transition_min_prob: float | None = None,
) -> Any:
    """The likeliest sequence of states, with librosa's values.

    Args:
        prob: The likelihood of each frame in each state, `(..., states, frames)`; not its
            logarithm.
        transition: Entry `[i, j]` is the probability of going from state `i` to `j`, so each row
            sums to 1. Like `p_init` it may be traced.
        p_init: The probability of starting in each state; by default equal.
        return_logp: Whether to give the path's log probability too.
        transition_min_prob: Less likely steps are forbidden.

    Returns:
        Each frame's state in int32, `(..., frames)`; and if asked the log probability, `(...)`,
        which has a gradient. After a NaN, every state is -1.

    See Also:
        `forced_align` follows a given list of labels.

    References:
        A. Viterbi, "Error bounds for convolutional codes and an asymptotically optimum decoding
        algorithm", 1967.

    Example:
        >>> speech = jnp.array([0.1, 0.6, 0.1, 0.9, 0.4, 0.9, 0.9])
        >>> dsp.sequence.viterbi(jnp.stack([1 - speech, speech]), [[0.9, 0.1], [0.1, 0.9]])
        Array([0, 0, 0, 1, 1, 1, 1], dtype=int32)
    """
    track = as_track(prob, "prob", rank=2, layout="states, frames", precise=True)
    count = checks.integer("the number of states", track.data.shape[-2], 1, _MOST_STATES)
    steps = _checked_distribution("transition", transition, (count, count), track.dtype)
    equal = np.full(count, 1 / count)
    first = _checked_distribution(
        "p_init", equal if p_init is None else p_init, (count,), track.dtype
    )
    least = checks.number("transition_min_prob", transition_min_prob or 0, 0, 1)
    if not is_traced(steps) and least > (rarest := steps.max(-1).min()):
        raise ValueError(
            f"transition_min_prob must leave a step from each state, and so be at most {rarest:g}; "
            f"got {least}"
        )
    states, logp, lowest, negative = run(_viterbi, track, first, steps, least)
    refuse_any(negative, "prob must be at least 0, and no logarithm; got {}{place}", lowest)
    return (states, logp) if checks.flag("return_logp", return_logp) else states


def _checked_distribution(
    name: str, value: ArrayLike, shape: tuple[int, ...], dtype: np.dtype
) -> Array:
    array = checks.within(name, value, 0)
    if array.shape != shape:
        raise ValueError(
            f"{name} must have shape {shape} for the states of prob, got {array.shape}"
        )
    if not is_traced(array) and (worst := abs(array.sum(-1) - 1).max()) > 1e-4:
        raise ValueError(
            f"{name} must sum to 1 along its last axis, got a sum that is {worst:g} off"
        )
    return cast(array, dtype)


@Elementwise
def _floored_log(p: Array) -> Array:
    """As in librosa, a probability of 0 is only very unlikely."""
    return namespace(p).log(p + np.finfo(p.dtype).tiny)


def _viterbi(prob: Track, first: Array, transition: Array, least: float) -> tuple[Any, ...]:
    xp, runtime, count = prob.xp, prob.runtime, len(first)
    data = prob.fill_padding(1)
    observed, first, steps = (
        _floored_log(v, runtime=runtime) for v in (swap_last_axes(data, runtime), first, transition)
    )
    targets = xp.arange(count, dtype=np.int32)[:, None] + xp.arange(
        1 - count, count, dtype=np.int32
    )
    band = take_time(xp.where(transition < least, -np.inf, steps), targets)
    chain = Chain(first, band[None, None], np.zeros(count, prob.dtype))
    states = likeliest_path(observed, prob.per_row(prob.lengths, 2), chain, count - 1, runtime)

    entries = take_time(steps.reshape(-1), shift_time(states, 1) * count + states)
    entries = xp.where(xp.arange(prob.size) == 0, take_time(first, states), entries)
    terms = prob.with_data(entries + take_time(observed, states[..., None])[..., 0])
    lowest = runtime.stop_gradient(data).min((-2, -1), initial=np.inf)
    spoilt = (lowest < 0) | xp.isnan(data).any((-2, -1))
    logp = xp.where(spoilt, np.nan, terms.fill_padding().sum(-1))
    return prob.with_data(xp.where(spoilt[..., None], -1, states)), logp, lowest, lowest < 0
