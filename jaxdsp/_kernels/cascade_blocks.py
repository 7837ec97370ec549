"""The portable cascade: all sections as one system, run a chunk at a time by matrix products.

Within a chunk, y is a Toeplitz matrix times u, plus the response to the state before the chunk.
Those states obey a recurrence of the same kind, which is solved in the same way, level by level.
States are few, and a sharp filter amplifies their rounding, so they are in double precision.
"""

import math

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import Track, resized, take_time
from jaxdsp._kernels.state_space import Blocking, Level, Tables, tables

_SHORTEST_CHUNK, _LONGEST_CHUNK = 16, 128
_LARGEST_LEVEL = 320  # The side of a level's matrix.
_MOST_SECTIONS = 16  # In one system, whose tables grow with the square of that.
_OVERFLOW = 1e300


def cascade_blocks(x: Track, state: Array, sections: Array, backwards: bool) -> list[Array]:
    """Computes what the native cascade does, for float64 `sections`; `cascade` has the shapes."""
    if x.size == 0:
        return [x.data, state]
    u = x.reversed().filled() if backwards else x.filled()
    count, finals = sections.shape[-3], []
    if count > _MOST_SECTIONS:
        u = u.astype(np.float64)
    for first in range(0, count, _MOST_SECTIONS):
        part = slice(first, first + _MOST_SECTIONS)
        u, final = _filter(x._replace(data=u), state[..., part, :], sections[..., part, :, :])
        finals.append(final)
    y = x._replace(data=u.astype(x.dtype))
    y = y.reversed() if backwards else y
    return [y.filled(), jnp.concatenate(finals, axis=-2).astype(x.dtype)]


def _blocking(samples: int, rows: int, states: int) -> Blocking:
    """As coarse as it can be while each table is no larger than the `rows` that share it."""
    side = math.isqrt(samples * rows)
    chunk = min(max(2 ** (min(side, samples).bit_length() - 1), _SHORTEST_CHUNK), _LONGEST_CHUNK)
    chunks, most = math.ceil(samples / chunk), max(min(side, _LARGEST_LEVEL) // states, 4)
    levels = next(levels for levels in range(1, 32) if most**levels >= chunks)
    return Blocking(chunk, next(g for g in range(1, most + 1) if g**levels >= chunks), levels)


def _filter(x: Track, state: Array, sections: Array) -> tuple[Array, Array]:
    """The output, with anything in its padding, and the state after each row's last sample."""
    batch = np.broadcast_shapes(x.data.shape[:-1], state.shape[:-2], sections.shape[:-3])
    n = 2 * sections.shape[-3]
    blocking = _blocking(x.size, math.prod(batch) // math.prod(sections.shape[:-3]), n)
    system, chunks = tables(sections, blocking, x.dtype), math.ceil(x.size / blocking.chunk)

    u = resized(x.data, chunks * blocking.chunk).reshape(*x.data.shape[:-1], chunks, -1)
    driven = _weighted(system.reach[..., None, :, :], u)
    initial = state.astype(np.float64).reshape(*state.shape[:-2], 1, n)
    starts = _states(driven, initial, system.levels)

    # The levels saturate where a state is not finite. From there on, no output is a number.
    steps = jnp.arange(chunks, dtype=np.int32)[:, None]
    lost = jnp.where(abs(starts) < _OVERFLOW, chunks, steps).min((-2, -1), keepdims=True)
    starts = jnp.where(steps < lost, starts, np.nan)

    free = sum(starts[..., k, None] * system.observe[..., None, k, :] for k in range(n))
    y = jnp.matmul(u, system.response, precision="highest") + jnp.asarray(free, x.dtype)
    y = y.reshape(*batch, -1)[..., : x.size]
    return y, _final(system, u, starts, x.per_row(x.lengths)).reshape(*batch, -1, 2)


def _weighted(matrix: Array, vector: Array) -> Array:
    """A matrix times a vector, as a sum that fuses with the vector's conversion."""
    return (matrix * vector.astype(np.float64)[..., None, :]).sum(-1)


def _states(driven: Array, initial: Array, levels: list[Level]) -> Array:
    """s[0] = initial and s[c+1] = P s[c] + driven[c], shaped like `driven`, `(..., count, n)`."""
    if not levels:
        return initial
    (within, leaps), (*batch, count, n) = levels[0], driven.shape
    group = leaps.shape[-3]
    groups = math.ceil(count / group)
    # A zero of the matrix times an infinity would spoil the states before it.
    terms = jnp.nan_to_num(driven.reshape(*batch, count * n), nan=np.finfo(np.float64).max)
    terms = resized(terms, groups * group * n).reshape(*batch, groups, group * n)
    sums = jnp.matmul(terms, within, precision="highest")
    before = _states(sums[..., -n:], initial, levels[1:])
    leaps = leaps.reshape(*leaps.shape[:-3], 1, group * n, n)
    states = sums[..., :-n] + sum(leaps[..., k] * before[..., k, None] for k in range(n))
    return states.reshape(*states.shape[:-2], -1, n)[..., :count, :]


def _final(system: Tables, u: Array, starts: Array, lengths: Array) -> Array:
    chunk = u.shape[-1]
    last = jnp.maximum(lengths - 1, 0) // chunk
    rest = lengths - last * chunk

    def pick(rows: Array, index: Array) -> Array:
        return jnp.take_along_axis(rows, index[..., None, None], axis=-2, mode="clip")[..., 0, :]

    aligned = take_time(pick(u, last), rest[..., None] + np.arange(-chunk, 0, dtype=np.int32))
    *batch, count, n, _ = system.powers.shape
    leap = pick(jnp.reshape(system.powers, (*batch, count, n * n)), rest)
    leap = leap.reshape(*leap.shape[:-1], n, n)
    return _weighted(leap, pick(starts, last)) + _weighted(system.reach, aligned)
