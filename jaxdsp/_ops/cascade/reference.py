"""The cascade in plain JAX: all sections as one system, run a chunk at a time by matrix products.

Within a chunk, y is a Toeplitz matrix times u, plus the response to the state before the chunk.
That is the block realisation of Burrus (1972). A second product does the same for the states within
a group of chunks, and `associative_scan` carries the state from group to group. States are few, and
a sharp filter amplifies their rounding, so they are in double precision.
"""

import functools
import math
from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._boundary import Track, with_rank
from jaxdsp._core.dtypes import Array, namespace, to_double
from jaxdsp._core.products import add_all, matmul
from jaxdsp._core.shapes import nominal_size
from jaxdsp._core.slicing import pad_time, split_time, take_run
from jaxdsp._framing.blocks import block_size, scan_blocks, slice_time
from jaxdsp._ops.cascade.tables import Blocking, Form, StaticSystems, Tables, make_tables, saturate
from jaxdsp._ops.scan import affine_states
from jaxdsp._runtime import JAX

_SHORTEST_CHUNK, _LONGEST_CHUNK = 16, 128
# The side of a group's matrix, in chunks times states. Where small products are fused, launches are
# costly, and a larger group saves rounds of the scan.
_LARGEST_GROUP, _LARGEST_FUSED_GROUP = 256, 512
_FEW_GROUPS = 32  # Up to this many, the scan's matrices are written out as constants.
_MOST_SECTIONS = 16  # Sections in one system, whose tables grow with their square.
# A state above this share of the largest number has met an entry that saturated.
_OVERFLOW = 1e-8


def as_rows(x: Array, lengths: Array, whole: bool) -> Track:
    """An operand as a `Track`, broadcast against its lengths. With `whole` it has no padding."""
    if whole:
        return Track(x)
    return Track(jnp.broadcast_to(x, jnp.broadcast_shapes(x.shape, (*lengths.shape, 1))), lengths)


def run_cascade(
    form: Form,
    x: Array,
    state: Array,
    rounded: Array,
    remainders: Array,
    lengths: Array,
    *,
    backwards: bool,
    whole: bool,
    concrete: StaticSystems | None,
) -> list[Array]:
    """The kernel."""
    if concrete is None:
        sections = rounded.astype(np.float64) + remainders
    else:
        sections = concrete.matrices[(None,) * (x.ndim - 1)]
    return _filter_rows(as_rows(x, lengths, whole), state, sections, backwards, form)


def _filter_rows(
    x: Track, state: Array, sections: Array, backwards: bool, form: Form
) -> list[Array]:
    """Computes what the native cascade does, for float64 `sections`; `cascade` has the shapes."""
    if x.size == 0:
        return [x.data, state]
    u = x.reverse().fill_padding() if backwards else x.fill_padding()
    count, finals = sections.shape[-3], []
    if count > 1 and not isinstance(sections, np.ndarray):
        form = form._replace(fused=False)
    if count > _MOST_SECTIONS:
        u = u.astype(np.float64)
    for first in range(0, count, _MOST_SECTIONS):
        part = slice(first, first + _MOST_SECTIONS)
        group = state[..., part, :], sections[..., part, :, :]
        u, final = _filter_in_parts(x.with_data(u), *group, form)
        finals.append(final)
    y = x.with_data(u.astype(x.dtype))
    y = y.reverse() if backwards else y
    return [y.fill_padding(), jnp.concatenate(finals, axis=-2).astype(x.dtype)]


def _blocking(samples: int, rows: int, states: int, form: Form) -> Blocking:
    """The longest chunks and groups whose tables are no larger than the `rows` that share them."""
    side = math.isqrt(samples * rows)
    chunk = min(max(2 ** (min(side, samples).bit_length() - 1), _SHORTEST_CHUNK), _LONGEST_CHUNK)
    largest = min(side, _LARGEST_FUSED_GROUP if form.fused else _LARGEST_GROUP)
    chunks, most = math.ceil(samples / chunk), max(largest // states, 4)
    return Blocking(chunk, math.ceil(chunks / math.ceil(chunks / most)), form)


def _filter_in_parts(x: Track, state: Array, sections: Array, form: Form) -> tuple[Array, Array]:
    def part(first: Any, count: int, state: Array) -> tuple[Array, Array]:
        lengths = jnp.clip(x.lengths - first, 0, count) if x.is_padded else None
        return _filter(
            x.with_data(slice_time(x.data, first, count), lengths), state, sections, form
        )

    return scan_blocks(JAX, part, state, x.size, block_size(JAX, x.data.shape, 2))


def _filter(x: Track, state: Array, sections: Array, form: Form) -> tuple[Array, Array]:
    """The output, with anything in its padding, and the state after each row's last sample."""
    batch = jnp.broadcast_shapes(x.data.shape[:-1], state.shape[:-2], sections.shape[:-3])
    n, rows = 2 * sections.shape[-3], nominal_size(batch) // nominal_size(sections.shape[:-3])
    blocking, fused = _blocking(x.size, rows, n, form), form.fused
    system, chunks = make_tables(sections, blocking, x.dtype), math.ceil(x.size / blocking.chunk)

    u = split_time(x.data, blocking.chunk)
    if fused:
        # A sum, so that the signal is converted as it is read.
        driven = (system.reach.mT[..., None, :, :] * to_double(u)[..., None, :]).sum(-1)
    else:
        driven = matmul(to_double(u), system.reach)
    starts = _chunk_states(driven, to_double(state).reshape(*state.shape[:-2], 1, n), system, form)

    # The tables saturate where a state is not finite. From there on, every output is NaN.
    steps = jnp.arange(starts.shape[-2], dtype=np.int32)[:, None]
    most = _OVERFLOW * float(np.finfo(form.range_of).max)
    lost = jnp.where(jnp.abs(starts) < most, chunks, steps).min((-2, -1), keepdims=True)
    starts, steps = starts[..., :chunks, :], steps[:chunks]

    y = matmul(u, system.response) + _spread(starts, system.observe, fused).astype(x.dtype)
    y, starts = (jnp.where(steps < lost, v, np.nan) for v in (y, starts))
    y = y.reshape(*batch, -1)[..., : x.size]
    return y, _final(system, u, starts, x).reshape(*batch, -1, 2)


def _spread(states: Array, table: Array, fused: bool) -> Array:
    """A matrix product over the few states."""
    if not fused:
        return matmul(states, table)
    return add_all(states[..., k, None] * table[..., None, k, :] for k in range(states.shape[-1]))


def _chunk_states(driven: Array, initial: Array, system: Tables, form: Form) -> Array:
    """s[0] = initial and s[c+1] = P s[c] + driven[c], to whole groups. Both are `(..., c, n)`."""
    (within, leaps, across), (*batch, count, n) = system.group, driven.shape
    width = leaps.shape[-1]
    driven = saturate(driven, form.range_of)
    from_rest = matmul(split_time(driven.reshape(*batch, count * n), width), within)
    before = _group_states(across, from_rest[..., width:], initial, form)
    states = from_rest[..., :width] + _spread(before, leaps, form.fused)
    return states.reshape(*states.shape[:-2], -1, n)


def _group_states(across: Array, driven: Array, initial: Array, form: Form) -> Array:
    """The state before each group, which maps a state s to `across` s + `driven`."""
    *batch, groups, n = jnp.broadcast_shapes(driven.shape, initial.shape)
    first, rest = (
        jnp.broadcast_to(v, (*batch, v.shape[-2], n)) for v in (initial, driven[..., :-1, :])
    )
    # XLA multiplies constants as it compiles, which saves launches, unless they are broadcast.
    xp = namespace(across) if groups <= _FEW_GROUPS else jnp
    maps = xp.broadcast_to(across[..., None, :, :], (*across.shape[:-2], groups, n, n)).copy()
    return affine_states(
        maps, jnp.concatenate([first, rest], -2), functools.partial(_product, form)
    )


def _product(form: Form, late: Array, early: Array) -> Array:
    """A step's matrix times another, or times a state, in the way that suits the platform."""
    if early.shape[-1] == 1:  # Where this is fused, a round of the scan is one launch.
        return _spread(late, early, form.fused)
    return saturate(matmul(late, early), form.range_of)


def _final(system: Tables, u: Array, starts: Array, x: Track) -> Array:
    """Runs from the start of the last valid chunk to the last valid sample."""
    chunk = u.shape[-1]
    if not x.is_padded:
        left = (x.size - 1) % chunk + 1
        leap, start = system.powers[..., left, :, :], starts[..., -1, :]
        latest = pad_time(u[..., -1, :left], chunk - left, 0)
    else:
        lengths = x.row_lengths
        last = jnp.maximum(lengths - 1, 0) // chunk
        rest = lengths - last * chunk
        leap, start = _pick(system.powers, rest), _pick(starts, last)
        latest = take_run(pad_time(_pick(u, last), chunk, 0), rest, chunk)
    driven = (to_double(latest)[..., None] * system.reach).sum(-2)
    return (leap * start[..., None, :]).sum(-1) + driven


def _pick(array: Array, index: Array) -> Array:
    """One entry for each row, along the axis after the batch."""
    places = with_rank(index, array.ndim)
    return jnp.take_along_axis(array, places, index.ndim, mode="clip").squeeze(index.ndim)
