"""The kernels, their shapes and their derivative rules.

With D the derivative in the room and v any number of directions, the two kernels are

    response(room, *v) = D...D h(room)[v]
    gradient(room, g, *v) = the gradient of <g, response(room, *v)> in the room.

Derivatives commute, so every tangent and transpose of either is one of them with other directions.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array, namespace
from jaxdsp._core.products import add_all
from jaxdsp._ops.images import reference
from jaxdsp._ops.images.farrow import REACH, farrow_filter
from jaxdsp._primitive import Kernel, Native, Results, Tangents
from jaxdsp._primitive.kernel import is_linear
from jaxdsp._runtime import NativeCall, Runtime

MAX_LENGTH = 2**22
# The most images that one response may have to try, and the highest order along one axis.
MAX_IMAGES, MAX_ORDER = 2_000_000_000, 2**20


def orders_within(distance: Any, size: Array, max_order: int) -> Array:
    """For each axis, `(..., 3)`, the highest order of an image that may lie within a distance."""
    xp = namespace(distance, size)
    return xp.minimum(xp.floor(distance / size) + 1, max_order)


def can_sum(orders: Array) -> Array:
    """Whether those are few enough images."""
    return ((2 * orders + 1).prod(-1) <= MAX_IMAGES) & (orders <= MAX_ORDER).all(-1)


def sum_images(
    geometry: Sequence[Array],
    advance: Array,
    horizon: Any,
    runtime: Runtime,
    *,
    length: int,
    max_order: int,
) -> tuple[Array, Array]:
    """The responses `(..., length)`, and whether each had few enough images; if not, it is zero.

    Distances are in samples, and leading axes broadcast.

    Args:
        geometry: The size, the source and the microphone, each `(..., 3)`, and the walls'
            reflection coefficients, `(..., 6)`.
        advance: Shape `(..., 1)`. It is taken off every delay, and must leave none negative.
        horizon: A number or `(..., 1)`. Images that arrive this late are left out.
        runtime: What to compute with.
        length: The number of samples.
        max_order: Images of more reflections are left out.
    """
    xp, parts = runtime.xp, (*geometry, advance)
    rows = add_all(xp.zeros_like(part[..., :1]) for part in parts)
    room = xp.concatenate([part + rows for part in parts], -1)
    horizon = xp.minimum(horizon + rows, length + REACH)
    size, farthest = runtime.stop_gradient((geometry[0], horizon + advance))
    possible = can_sum(orders := orders_within(farthest, size, max_order))
    bounds = xp.where(possible[..., None], xp.concatenate([orders, horizon], -1), -1)
    operands = room, bounds.astype(np.int32)
    return _RESPONSE(*operands, runtime=runtime, length=length, max_order=max_order)[0], possible


def _samples(room: Any, *_: Any, length: int, max_order: int) -> Results:
    return [((length,), room.dtype)]


def _values_of_a_room(room: Any, *_: Any, **__: Any) -> Results:
    return [(room.shape[-1:], room.dtype)]


def _without_directions(name: str, count: int) -> Native:
    """The C++ that takes this many operands. Forward mode and higher orders are plain JAX."""

    def plan(room: Any, *others: Any, length: int, max_order: int) -> NativeCall | None:
        call = NativeCall(name, {"max_order": max_order}, [farrow_filter(room.dtype)])
        return call if 1 + len(others) == count else None

    return Native(plan)


def _tangents(
    kernel: Kernel, operands: Sequence[Array], tangents: Tangents, _: Any, **params: Any
) -> list[Array]:
    # The room's tangent is one more direction, and the kernels are linear in every other array.
    changed = (
        (*operands, t) if i == 0 else (*operands[:i], t, *operands[i + 1 :])
        for i, t in enumerate(tangents)
        if t is not None
    )
    return [add_all(kernel.bind(*arrays, **params)[0] for arrays in changed)]


# Only one operand is linear at a time, so these offer its cotangent in every place.
def _transpose_response(cotangents: Sequence[Array], *operands: Any, **params: Any) -> list[Any]:
    room, bounds, *others = (x for x in operands if not is_linear(x))
    return _GRADIENT.bind(room, bounds, *cotangents, *others, **params) * len(operands)


def _transpose_gradient(cotangents: Sequence[Array], *operands: Any, **params: Any) -> list[Any]:
    kernel = _RESPONSE if is_linear(operands[2]) else _GRADIENT
    known = (x for x in operands if not is_linear(x))
    return kernel.bind(*known, *cotangents, **params) * len(operands)


_RESPONSE = Kernel(
    "images", (1, 1), _samples, reference.response, cpu=_without_directions("images", 2)
)
_GRADIENT = Kernel(
    "images_gradient",
    (1, 1, 1),
    _values_of_a_room,
    reference.gradient,
    cpu=_without_directions("images_gradient", 3),
)
_RESPONSE.def_tangents(functools.partial(_tangents, _RESPONSE))
_GRADIENT.def_tangents(functools.partial(_tangents, _GRADIENT))
_RESPONSE.def_transpose(_transpose_response)
_GRADIENT.def_transpose(_transpose_gradient)
