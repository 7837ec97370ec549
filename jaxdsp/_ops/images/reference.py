"""The definition, in plain JAX.

The number of images depends on the room's size, which may be traced, and JAX cannot transpose a
loop of unknown length. So derivatives are taken of one block of images, and the loop adds them up.
"""

import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.products import xla_convolution
from jaxdsp._core.shapes import nominal_size
from jaxdsp._ops.images.farrow import REACH, farrow_filter
from jaxdsp._primitive import for_each_row

# A room is 16 values: its size, the source, the microphone, the reflection coefficients of the near
# and the far wall along each axis, and how much earlier than in reality every pulse is to arrive.
SIZE, SOURCE, MICROPHONE, WALLS, ADVANCE = 0, 3, 6, 9, 15
# A round of the loop takes about this many images in all, or else one for each sample.
_IMAGES_AT_ONCE = 2**18

_OfRoom = Callable[[Array], Array]


def response(
    room: Array, bounds: Array, *directions: Array, length: int, max_order: int
) -> list[Array]:
    """The response, differentiated along each of the directions in turn."""

    def of_block(cells: _OfRoom, room: Array, *directions: Array) -> Array:
        return _derivative(cells, directions)(room)

    operands = [(v, 1) for v in (room, *directions)]
    return [_apply_filter(_sum_over_blocks(of_block, bounds, operands, length, max_order))]


def gradient(
    room: Array, bounds: Array, g: Array, *directions: Array, length: int, max_order: int
) -> list[Array]:
    """The gradient in the room of the sum of `g` times `response`."""
    like = jax.ShapeDtypeStruct((*g.shape[:-1], *_cell_shape(length, g.dtype)), g.dtype)
    (weights,) = jax.linear_transpose(_apply_filter, like)(g)

    def of_block(cells: _OfRoom, weights: Array, room: Array, *directions: Array) -> Array:
        return jax.vjp(_derivative(cells, directions), room)[1](weights)[0]

    operands = [(weights, 2), *((v, 1) for v in (room, *directions))]
    return [_sum_over_blocks(of_block, bounds, operands, length, max_order)]


def _cell_shape(length: int, dtype: np.dtype) -> tuple[int, int]:
    return length + 2 * REACH, farrow_filter(dtype).shape[-1]


def _cells(n: Array, bounds: Array, length: int, max_order: int, room: Array) -> Array:
    """For each whole delay, the sums of amplitude times the powers of the phase.

    Row i of `n` lists copies of the room along axis i, and the images are those in all of their
    combinations. Copy 0 is the room itself, and an odd one is mirrored.
    """
    size, source, microphone = (room[i : i + 3, None] for i in (SIZE, SOURCE, MICROPHONE))
    near_hits, far_hits = n // 2, (n + 1) // 2
    offsets = 2 * far_hits * size + (1 - n % 2 * 2) * source - microphone
    near, far = (room[WALLS + i : ADVANCE : 2, None] for i in (0, 1))
    gain = _combine(jnp.multiply, near ** jnp.abs(near_hits) * far ** jnp.abs(far_hits))
    square, order = _combine(jnp.add, offsets**2), _combine(jnp.add, jnp.abs(n))
    wanted = _combine(jnp.logical_and, jnp.abs(n) <= bounds[:3, None]) & (order <= max_order)

    distance = jnp.sqrt(jnp.where(square > 0, square, 1))
    delay = distance - room[ADVANCE]
    counts = wanted & (square > 0) & (delay >= 0) & (delay < bounds[3])
    whole, (cells, terms) = jnp.floor(delay), _cell_shape(length, room.dtype)
    phase = jnp.where(counts, 2 * (delay - whole) - 1, 0)[:, None]
    values = (gain / distance)[:, None]
    for bit in 2 ** np.arange(terms.bit_length() - 1):  # Term p gets the phase to the power p.
        values, phase = values * jnp.where(np.arange(terms) & bit > 0, phase, 1), phase * phase
    cell = jnp.where(counts, whole.astype(np.int32) + REACH, cells)
    return jnp.zeros((cells, terms), room.dtype).at[cell].add(values, mode="drop")


def _combine(operation: Callable[[Array, Array], Array], by_axis: Array) -> Array:
    x, y, z = by_axis
    return operation(operation(x[:, None, None], y[:, None]), z).ravel()


def _apply_filter(cells: Array) -> Array:
    """The samples `(..., length)` of cells `(..., length + taps, terms)`."""
    rows, layout = cells.reshape(-1, *cells.shape[-2:])[:, :-1], ("NHC", "HIO", "NHC")
    h = xla_convolution(rows, farrow_filter(cells.dtype)[..., None], dimension_numbers=layout)
    return h.reshape(*cells.shape[:-2], h.shape[1])


def _derivative(fn: _OfRoom, directions: Sequence[Array]) -> _OfRoom:
    if not directions:
        return fn
    return lambda x: jax.jvp(_derivative(fn, directions[1:]), (x,), (directions[0],))[1]


def _sum_over_blocks(
    of_block: Callable[..., Array],
    bounds: Array,
    operands: Sequence[tuple[Array, int]],
    length: int,
    max_order: int,
) -> Array:
    """Adds up `of_block(cells, *row)` over cubes of images, until no row has any left.

    Each operand comes with its core rank, and `cells` is `_cells` of one cube.
    """
    arrays, ranks = zip((bounds, 1), *operands, strict=True)
    rows = nominal_size(jax.lax.broadcast_shapes(*(x.shape[: bounds.ndim - 1] for x in arrays)))
    images = min(max(_IMAGES_AT_ONCE // max(rows, 1), length), 16 * length)
    side = min(round(images ** (1 / 3)), 2 * max_order + 1)

    def cubes(bounds: Array) -> Array:
        return jnp.maximum(2 * bounds[..., :3] + side, side) // side

    def of_row(number: Array, bounds: Array, *row: Array) -> list[Array]:
        _, along_y, along_z = cubes(bounds)
        corner = jnp.stack(
            [number // along_z // along_y, number // along_z % along_y, number % along_z]
        )
        n = (side * corner - bounds[:3])[:, None] + np.arange(side, dtype=np.int32)
        return [of_block(functools.partial(_cells, n, bounds, length, max_order), *row)]

    def block(number: Array) -> Array:
        return for_each_row(functools.partial(of_row, number), ranks)(*arrays)[0]

    count = cubes(bounds).prod(-1, dtype=np.int32).max(initial=0)
    start = jnp.zeros_like(jax.eval_shape(block, count))
    return jax.lax.fori_loop(np.int32(0), count, lambda i, total: total + block(i), start)
