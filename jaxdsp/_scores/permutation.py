"""Matching estimated sources with their targets."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Signal, Track, as_track, run
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import take_rows, take_time
from jaxdsp._scores.pairs import checked_pair

_MOST_SOURCES = 12


def permutation_invariant(
    loss: Callable[[Any, Any], Any], estimates: Signal, targets: Signal
) -> tuple[jax.Array, jax.Array]:
    """The mean loss over sources, with the estimates in whichever order makes that least.

    The search is exact, for up to 12 sources. The loss is called once for each source to find the
    order, and then once more; only that call is differentiated.

    Args:
        loss: Takes `(estimate, target)`, of the kind and shape given here, and returns one value
            for each row, `(..., sources)`. Negate a score to use it.
        estimates: Shape `(..., sources, samples)`, real or complex.
        targets: The same shape.

    Returns:
        The loss, `(...)`, and the permutation, `(..., sources)`: for each target, the index of its
        estimate.

    See Also:
        `si_sdr` is the usual loss.

    References:
        D. Yu and others, "Permutation invariant training of deep models for speaker-independent
        multi-talker speech separation", 2017.

    Example:
        >>> targets = jax.random.normal(jax.random.key(0), (3, 100))
        >>> estimates = targets[jnp.array([2, 0, 1])]
        >>> dsp.losses.permutation_invariant(dsp.losses.si_sdr, estimates, targets)[1]
        Array([1, 2, 0], dtype=int32)
    """
    if not callable(loss):
        raise TypeError(f"loss must be a function of an estimate and a target, got {loss!r:.80}")
    x, y = checked_pair(estimates, targets, ("estimates", "targets"), complex_ok=True)
    rows = x.data.shape[:-1]
    if not rows or not 1 <= rows[-1] <= _MOST_SOURCES:
        raise ValueError(
            f"estimates must have shape (..., sources, samples), with 1 to {_MOST_SOURCES} "
            f"sources, got {x.data.shape}"
        )
    wanted = run(_unchanged, y)

    def losses_in(order: Array) -> Track:
        values = as_track(loss(run(_reorder, x, order), wanted), "the loss", beside=x, rank=0)
        if values.is_padded or values.data.shape != rows:
            raise ValueError(
                f"loss must reduce only the last axis, to shape {rows}, got {values.data.shape}"
            )
        return values

    # Between them, the rotations pair every estimate with every target.
    order = run(_best_order, *map(losses_in, _rotations(rows[-1])))
    return run(_mean, losses_in(order)), order


def _rotations(sources: int) -> np.ndarray:
    numbers = np.arange(sources, dtype=np.int32)
    return (numbers[:, None] + numbers) % sources


def _unchanged(x: Track) -> Track:
    return x


def _mean(values: Track) -> Array:
    return values.data.mean(-1)


def _reorder(x: Track, order: Array) -> Track:
    order = x.xp.broadcast_to(order, x.data.shape[:-1])
    has_own_lengths = x.clip_rank == order.ndim
    lengths = take_time(x.lengths, order) if has_own_lengths else None
    return x.with_data(take_rows(x.data, order), lengths)


@functools.cache
def _subsets(sources: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each set of so many estimates; and for each member, the number of the set without it."""
    smaller = {s: i for i, s in enumerate(itertools.combinations(range(sources), size - 1))}
    sets = list(itertools.combinations(range(sources), size))
    without = [[smaller[s[:i] + s[i + 1 :]] for i in range(size)] for s in sets]
    return np.array(sets, np.int32), np.array(without, np.int32)


def _best_order(*rotated: Track) -> Array:
    """Bellman's search (1962): the first k targets' best match with each set of k estimates."""
    xp, runtime, sources = rotated[0].xp, rotated[0].runtime, len(rotated)
    # Entry [..., target, k] is for the estimate k places after the target.
    costs = runtime.stop_gradient(xp.stack([v.data for v in rotated], -1))
    best, choices = xp.zeros_like(costs[..., 0, :1]), []
    for target in range(sources):
        members, without = _subsets(sources, target + 1)
        totals = best[..., without] + costs[..., target, (members - target) % sources]
        best = totals.min(-1)
        choices.append(totals.argmin(-1).astype(np.int32))
    subset, order = xp.zeros_like(best, np.int32), []
    for target in reversed(range(sources)):
        members, without = _subsets(sources, target + 1)
        entry = subset * (target + 1) + take_time(choices[target], subset)
        order.append(take_time(members.ravel(), entry))
        subset = take_time(without.ravel(), entry)
    return xp.concatenate(order[::-1], -1)
