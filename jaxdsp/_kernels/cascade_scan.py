"""The portable cascade: matrix products within chunks, and an associative scan across them.

A section is s[n+1] = A s[n] + B u[n], y[n] = C s[n] + D u[n]. Within a chunk, y is a Toeplitz
matrix times u, plus the response to the state at the chunk's start. Those states obey a recurrence
of the same kind with A^CHUNK, so they are chunked in turn until few enough remain to scan.
"""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.track import resized, take_time

_CHUNK = 64
# Each doubling of the scan's length costs compile time.
_LONGEST_SCAN = 4


def cascade_scan(
    x: Array, state: Array, systems: Array, pivots: Array, lengths: Array, *, backwards: bool
) -> list[Array]:
    """Computes what the native cascade does; see `cascade` for the shapes."""
    size = x.shape[-1]
    batch = np.broadcast_shapes(x.shape[:-1], state.shape[:-2], pivots.shape[:-1], lengths.shape)
    batch = np.broadcast_shapes(batch, systems.shape[:-3])
    steps, ends = jnp.arange(size, dtype=np.int32), lengths[..., None]

    def in_running_order(signal: Array) -> Array:
        return (
            take_time(signal, ends - 1 - steps) if backwards else jnp.where(steps < ends, signal, 0)
        )

    chunks = size // _CHUNK + 1
    levels = 1
    while chunks > _LONGEST_SCAN * _CHUNK ** (levels - 1):
        levels += 1
    powers = _powers(systems[..., :2, :2], pivots, levels)

    def section(u: Array, parts: tuple[Array, ...]) -> tuple[Array, Array]:
        state, system, powers = parts
        return _section(u, state, system, powers, lengths)

    u = jnp.broadcast_to(resized(in_running_order(x), chunks * _CHUNK), (*batch, chunks * _CHUNK))
    parts = tuple(jnp.moveaxis(part, len(batch), 0) for part in (state, systems, powers))
    y, final = jax.lax.scan(section, u.reshape(*batch, chunks, _CHUNK), parts)
    y = y.reshape(u.shape)[..., :size]
    return [in_running_order(y), jnp.moveaxis(final, 0, -2)]


def _product(a: Array, b: Array) -> Array:
    """Multiplies small matrices elementwise, which fuses and keeps full precision."""
    return a[..., :, :1] * b[..., :1, :] + a[..., :, 1:] * b[..., 1:, :]


def _apply(matrix: Array, vector: Array) -> Array:
    return _product(matrix, vector[..., None])[..., 0]


def _powers(offsets: Array, pivots: Array, levels: int) -> Array:
    """A^(k CHUNK^level) for k from 0 to CHUNK, as `(..., levels, CHUNK + 1, 2, 2)`.

    With A = pivot (I + F), squaring and multiplying act on F alone. Adding the identity first
    would round away most of a pole's distance from the unit circle.
    """
    exponents = _CHUNK ** np.arange(levels)[:, None] * np.arange(_CHUNK + 1)
    places = np.arange(int(exponents.max()).bit_length())
    bits = (exponents >> places[:, None, None] & 1).astype(bool)[..., None, None]

    def step(carry: tuple[Array, Array], bit: Array) -> tuple[tuple[Array, Array], None]:
        table, square = carry
        table = jnp.where(bit, table + square + _product(table, square), table)
        return (table, 2 * square + _product(square, square)), None

    pivots = pivots[..., None, None, None, None]
    first = pivots * offsets[..., None, None, :, :]
    empty = jnp.zeros((*first.shape[:-4], *exponents.shape, 2, 2), first.dtype)
    (table, _), _ = jax.lax.scan(step, (empty, first), bits)
    return jnp.where(bits[0], pivots, 1) * (table + np.eye(2, dtype=table.dtype))


def _toeplitz(taps: Array, rows: int) -> Array:
    """The matrix T[i, j] = taps[j - i], zero below the diagonal, made by skewing a tiling."""
    batch, columns = taps.shape[:-1], taps.shape[-1]
    width = rows + columns
    tiled = jnp.broadcast_to(resized(taps, width + 1)[..., None, :], (*batch, rows, width + 1))
    skewed = tiled.reshape(*batch, rows * (width + 1))[..., : rows * width]
    return skewed.reshape(*batch, rows, width)[..., :columns]


def _section(
    u: Array, state: Array, system: Array, powers: Array, lengths: Array
) -> tuple[Array, Array]:
    """Filters `(..., chunks, CHUNK)`, and finds the state after `lengths` samples."""
    near = powers[..., 0, :-1, :, :]
    reach = _apply(near, system[..., None, :2, 2])  # A^k B
    observe = _product(system[..., None, 2:, :2], near)[..., 0, :]  # C A^k
    markov = (reach[..., :-1, :] * system[..., None, 2, :2]).sum(-1)  # C A^k B
    direct = jnp.broadcast_to(system[..., 2, 2:], (*markov.shape[:-1], 1))
    response = jnp.concatenate([direct, markov], axis=-1)

    driven = jnp.matmul(u, reach[..., ::-1, :], precision="highest")
    starts = _states(driven, state, powers, 1)
    y = jnp.matmul(u, _toeplitz(response, _CHUNK), precision="highest")
    y += starts[..., :1] * observe[..., None, :, 0] + starts[..., 1:] * observe[..., None, :, 1]

    def pick(array: Array, index: Array) -> Array:
        return jnp.take_along_axis(array, index[..., None, None], axis=-2, mode="clip")[..., 0, :]

    chunk, rest = lengths // _CHUNK, lengths % _CHUNK
    latest_first = take_time(
        pick(u, chunk), rest[..., None] - 1 - np.arange(_CHUNK, dtype=np.int32)
    )
    leap = pick(near.reshape(*near.shape[:-2], 4), rest)
    leap = leap.reshape(*leap.shape[:-1], 2, 2)
    return y, _apply(leap, pick(starts, chunk)) + (latest_first[..., None] * reach).sum(-2)


def _states(driven: Array, initial: Array, powers: Array, level: int) -> Array:
    """s[0] = initial and s[c+1] = A^(CHUNK^level) s[c] + driven[c], shaped like `driven`."""
    batch, count = driven.shape[:-2], driven.shape[-2]
    initial = jnp.broadcast_to(initial[..., None, :], (*batch, 1, 2))
    terms = jnp.concatenate([initial, driven[..., :-1, :]], axis=-2)
    if level == powers.shape[-4]:
        leaps = jnp.broadcast_to(powers[..., -1, -1:, :, :], (*batch, count, 2, 2))

        def compose(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
            return _product(late[0], early[0]), _apply(late[0], early[1]) + late[1]

        return jax.lax.associative_scan(compose, (leaps, terms), axis=len(batch))[1]

    groups = -(-count // _CHUNK)
    table = powers[..., level, :, :, :]
    padding = [(0, 0)] * len(batch) + [(0, groups * _CHUNK - count), (0, 0)]
    terms = jnp.pad(terms, padding).reshape(*batch, groups, _CHUNK, 2)
    matrix = _toeplitz(jnp.moveaxis(table[..., :-1, :, :], -3, -1), _CHUNK)
    within = jnp.einsum("...gib,...abij->...gja", terms, matrix, precision="highest")
    before = _states(within[..., -1, :], jnp.zeros(2, driven.dtype), powers, level + 1)
    states = within + _apply(table[..., None, 1:, :, :], before[..., None, :])
    return states.reshape(*batch, groups * _CHUNK, 2)[..., :count, :]
