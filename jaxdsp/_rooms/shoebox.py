"""The impulse response of a rectangular room."""

from typing import Any

import jax
import numpy as np

from jaxdsp._boundary import Padded, Track, as_track, in_common_precision, refuse_any, run
from jaxdsp._boundary.padded import UnpaddedSignal
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced
from jaxdsp._core.safe_math import safe_power
from jaxdsp._ops.images.farrow import REACH
from jaxdsp._ops.images.op import (
    MAX_IMAGES,
    MAX_LENGTH,
    MAX_ORDER,
    can_sum,
    orders_within,
    sum_images,
)
from jaxdsp._rooms.walls import reflection_for, shortest_rt60
from jaxdsp._runtime import plain

SPEED_OF_SOUND = 343.0
ANY_ORDER = 3 * MAX_ORDER


def impulse_response(
    size: UnpaddedSignal,
    source: ArrayLike,
    microphones: ArrayLike,
    sample_rate: float,
    *,
    length: int,
    absorption: ArrayLike | None = None,
    rt60: ArrayLike | None = None,
    max_order: int | None = None,
    speed_of_sound: float = SPEED_OF_SOUND,
) -> jax.Array:
    """The responses from a source to microphones in a shoebox, by the image-source method.

    Sample 0 is the moment of emission. A path of d metres adds a pulse of amplitude 1 / d, times
    `sqrt(1 - absorption)` for each wall that it meets, at its exact delay. The arrays' leading axes
    broadcast, and all of them may be traced and differentiated. A room that cannot be, or a
    position outside it, is an error, and gives NaN where it is traced.

    Args:
        size: The room's extent along x, y and z in metres, `(..., 3)`.
        source: Its position, `(..., 3)`.
        microphones: Their positions, `(..., mics, 3)`.
        sample_rate: In Hz.
        length: The number of samples.
        absorption: The share of the energy that a wall takes, from 0 to 1: one number, `(..., 1)`,
            or `(..., 6)` for the walls at the low and the high end of x, of y and of z.
        rt60: The reverberation time in seconds, `(...)`, in place of `absorption`. The walls are
            chosen so that `jaxdsp.room.rt60` measures about that.
        max_order: The most reflections on one path. By default every path that arrives in time.
        speed_of_sound: In metres a second.

    Returns:
        Shape `(..., mics, length)`.

    See Also:
        `jaxdsp.fftconvolve` applies a response, and `jaxdsp.augment.room` draws and applies one.

    References:
        J. B. Allen and D. A. Berkley, "Image method for efficiently simulating small-room
        acoustics", 1979.

    Example:
        >>> h = dsp.room.impulse_response(
        ...     [6, 5, 3], [1, 2, 1.5], [[3, 2, 1.5]], 17150, length=4000, absorption=0.3
        ... )
        >>> h.shape, int(h.argmax()), round(float(h[0, 100]), 2)
        ((1, 4000), 100, 0.5)
    """
    room = _points("size", size, None)
    room, talker, mics = in_common_precision(
        room, _points("source", source, room), _points("microphones", microphones, room, rank=2)
    )
    walls = plain.cast_argument(_checked_walls(absorption, rt60), room.dtype)
    speed = checks.positive("speed_of_sound", speed_of_sound)
    per_metre = checks.positive("sample_rate", sample_rate) / speed
    length = checks.integer("length", length, 1, MAX_LENGTH)
    order = ANY_ORDER if max_order is None else checks.integer("max_order", max_order, 0, ANY_ORDER)
    leading = {"size": room.data.shape[:-1], "source": talker.data.shape[:-1]}
    leading |= {"absorption": walls.shape[:-1]} if rt60 is None else {"rt60": walls.shape}
    checks.broadcast(**leading, microphones=mics.data.shape[:-2])

    # Whatever is concrete is checked here. The body gives NaN for the rest.
    known = [_in_numpy_unless_traced(v.data) for v in (room, talker, mics)]
    _check_positions(*known)
    if not is_traced(known[0]):
        check_image_count(known[0], per_metre, length, order)
        if rt60 is not None and not is_traced(walls):
            check_rt60(known[0], walls, speed)
    options: dict[str, Any] = {"timed": rt60 is not None, "length": length, "max_order": order}
    return run(_response, room, talker.data, mics.data, walls, per_metre, speed, **options)


def _points(name: str, value: Any, beside: Track | None, rank: int = 1) -> Track:
    if isinstance(value, Padded):
        raise TypeError(f"{name} must be an array of positions, got a Padded")
    layout = "3" if rank == 1 else "mics, 3"
    points = as_track(value, name, beside=beside, rank=rank, layout=layout)
    if points.size != 3:
        raise ValueError(f"{name} must have shape (..., {layout}), got {points.data.shape}")
    return points


def _checked_walls(absorption: ArrayLike | None, rt60: ArrayLike | None) -> Array:
    if (absorption is None) == (rt60 is None):
        given = "neither" if rt60 is None else "both"
        raise TypeError(f"either absorption or rt60 must be given, got {given}")
    if rt60 is not None:
        return checks.bounded("rt60", rt60, 0)
    shares = checks.within("absorption", absorption, 0, 1)
    if shares.shape[-1:] not in ((), (1,), (6,)):
        raise ValueError(
            "absorption must be one number or have shape (..., 1) or (..., 6), "
            f"got {shares.shape}; for one value in each room, pass absorption[..., None]"
        )
    return shares if shares.ndim else shares[None]


def _in_numpy_unless_traced(array: Array) -> Array:
    return array if is_traced(array) else np.asarray(jax.device_get(array))


def _is_a_size(size: Any) -> Array:
    return ((size > 0) & (size < np.inf)).all(-1)


def _is_inside(point: Any, size: Any) -> Array:
    return ((point >= 0) & (point <= size)).all(-1)


def _check_positions(size: Array, source: Array, microphones: Array) -> None:
    """Checks as much as the arrays that are concrete can tell."""
    if not is_traced(size):
        refuse_any(~_is_a_size(size), "size must be finite and above 0, got {}{place}", size)
    for name, point, room in (
        ("source", source, size),
        ("microphones", microphones, size if is_traced(size) else size[..., None, :]),
    ):
        if not is_traced(point, room):
            point, room = np.broadcast_arrays(point, room)
            message = name + " must lie in the room, from 0 to {1}, got {0}{place}"
            refuse_any(~_is_inside(point, room), message, point, room)
    if not is_traced(source, microphones):
        first, second = np.broadcast_arrays(source[..., None, :], microphones)
        message = "source must not be at a microphone, got {} for both{place}"
        refuse_any((first == second).all(-1), message, first)


def check_rt60(size: Array, rt60: Array, speed_of_sound: float) -> None:
    """Raises for a reverberation time that a room cannot have."""
    rt60, least = np.broadcast_arrays(rt60, shortest_rt60(size, speed_of_sound))
    message = "rt60 must be at least {} seconds in a room of size {}, got {}{place}"
    refuse_any(rt60 < least, message, least, np.broadcast_to(size, (*rt60.shape, 3)), rt60)


@np.errstate(all="ignore")
def check_image_count(size: Array, per_metre: float, length: int, max_order: int) -> None:
    """Raises if a response would take too long to sum."""
    orders = orders_within(length + REACH, size * per_metre, max_order)
    message = (
        f"a response may take {MAX_IMAGES} images, of orders up to {MAX_ORDER} along each axis, "
        f"but length {length} needs the orders {{}}{{place}}; shorten it, or give a max_order"
    )
    refuse_any(~can_sum(orders), message, orders)


def _response(
    room: Track,
    source: Array,
    microphones: Array,
    walls: Array,
    per_metre: float,
    speed: float,
    *,
    timed: bool,
    length: int,
    max_order: int,
) -> Array:
    """`walls` is the reverberation time if `timed`, and otherwise the absorption."""
    xp, size = room.xp, room.data
    fine = _is_a_size(size) & _is_inside(source, size)
    if timed:
        fine = fine & (walls >= shortest_rt60(size, speed))
        given = xp.where(fine, walls, 1), xp.where(fine[..., None], size, 1)
        reflection = reflection_for(*given, speed, room.runtime)
    else:
        fine = fine & ((walls >= 0) & (walls <= 1)).all(-1)
        reflection = safe_power(xp.where(fine[..., None], 1 - walls, 0), 0.5)
    reflection = reflection * np.ones(6, room.dtype)
    size, source, reflection = (v[..., None, :] for v in (size, source, reflection))
    fine = fine[..., None] & _is_inside(microphones, size) & (source != microphones).any(-1)
    fine = fine[..., None]
    # A room that cannot be gets no images, and passes no gradient to what it shares with others.
    places = [xp.where(fine, v * per_metre, 1) for v in (size, source, microphones)]
    horizon, advance = fine.astype(room.dtype) * (length + REACH), np.zeros(1, room.dtype)
    h, possible = sum_images(
        [*places, reflection], advance, horizon, room.runtime, length=length, max_order=max_order
    )
    return xp.where(fine & possible[..., None], h * per_metre, np.nan)
