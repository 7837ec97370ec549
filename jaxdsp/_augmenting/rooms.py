"""A simulated room for each example."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxdsp._augmenting.draws import Draws, Ends, Range, run_augmentation
from jaxdsp._boundary import Kind, Track, as_track, check_time_is_last
from jaxdsp._convolution.convolution import BY_FFT, convolution_span
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, real_dtype
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.images.farrow import REACH
from jaxdsp._ops.images.op import MAX_LENGTH, sum_images
from jaxdsp._rooms.high_pass import LOWEST_HEARD, high_pass, high_pass_pole
from jaxdsp._rooms.shoebox import ANY_ORDER, SPEED_OF_SOUND, check_image_count, check_rt60
from jaxdsp._rooms.walls import reflection_for

# Sources and microphones stay this many metres from every wall.
_CLEARANCE = 0.5
# A source is within this many radians of the horizontal.
_ELEVATION = 0.3


def room(
    key: jax.Array,
    x: Kind | ArrayLike,
    sample_rate: float,
    rt60: Range = (0.2, 0.6),
    *,
    size: Sequence[Range] = ((3.0, 10.0), (3.0, 8.0), (2.5, 4.0)),
    distance: Range = (0.5, 3.0),
    microphones: ArrayLike | None = None,
    sources: bool = False,
    p: float = 1.0,
    channels: bool = False,
) -> Kind:
    """Plays each example in a new shoebox room. It keeps its length, and the tail is cut off.

    The direct sound reaches the first microphone with no delay, to a fraction of a sample, so the
    dry signal and its labels stay aligned. That microphone's response has unit energy.

    Args:
        key: One key for the whole batch.
        x: Shape `(..., samples)`. An example is an entry of a `Padded`'s lengths, or a row of a
            plain array.
        sample_rate: In Hz.
        rt60: The range of the reverberation time in seconds, or one value.
        size: The ranges of the room's length, width and height, in metres.
        distance: The range of the metres from the array's centre to the source. A room that is too
            small shortens it, since both stay half a metre from the walls.
        microphones: An array's positions relative to one another, `(mics, 3)`, in metres. By
            default there is one microphone, and no axis for it.
        sources: Whether `x` is `(..., sources, samples)`. An example's sources then share a room
            and its microphones, and each has a place of its own. Their sum is the mixture.
        p: The probability that an example is changed at all. If not, every microphone gets `x`.
        channels: Whether a plain array is `(..., channels, samples)`, and they share their draws.

    Returns:
        The shape of `x`, or with `microphones` `(..., mics, samples)`.

    See Also:
        `jaxdsp.room.impulse_response` simulates a given room. `reverb` is quicker, with decaying
        noise for a room.

    Example:
        >>> pair = [[0.0, 0.0, 0.0], [0.1, 0.0, 0.0]]
        >>> dsp.augment.room(jax.random.key(0), jnp.ones((3, 800)), 8000, microphones=pair).shape
        (3, 2, 800)
    """
    sources = checks.flag("sources", sources)
    track = as_track(x, complex_ok=True)
    if sources and track.data.ndim < 2:
        raise ValueError(f"x must have shape (..., sources, samples), got {track.data.shape}")
    rate = checks.number("sample_rate", sample_rate, 100, 10**6)
    times = checks.interval("rt60", rt60, 0.01, 30)
    distances = checks.interval("distance", distance, 0.1)
    offsets = _checked_offsets(microphones)
    # The array must fit between its clearances, with some space left for a source.
    sizes = _checked_sizes(size, 2 * (_CLEARANCE + abs(offsets).max(0)) + _CLEARANCE)
    check_rt60(sizes[1], np.array(times[0]), SPEED_OF_SOUND)
    check_time_is_last(track)

    per_metre = rate / SPEED_OF_SOUND
    # Other microphones may hear the direct sound this many samples before the first does.
    lead = REACH + math.ceil(per_metre * np.linalg.norm(offsets - offsets[0], axis=-1).max())
    taps = checks.integer("rt60 in samples", 2 * lead + math.ceil(times[1] * rate), 1, MAX_LENGTH)
    farthest = min(distances[1], float(np.linalg.norm(sizes[1])))
    check_image_count(sizes[0], per_metre, taps + math.ceil(farthest * per_metre), ANY_ORDER)
    rank = min(track.example_rank(channels), track.data.ndim - 1 - sources)
    dtype = real_dtype(track.dtype)
    ranges = times, tuple(sizes.astype(dtype)), distances
    operands = ranges, offsets.astype(dtype), rate, high_pass_pole(LOWEST_HEARD, rate)
    options = {"lead": lead, "taps": taps, "sources": sources, "array": microphones is not None}
    return run_augmentation(_play_in_room, key, track, p, rank, *operands, **options)


def _checked_offsets(microphones: ArrayLike | None) -> np.ndarray:
    """The microphones' positions from the centre of their bounding box."""
    if microphones is None:
        return np.zeros((1, 3))
    given = checks.coefficients("microphones", microphones)
    if is_traced(given) or given.ndim != 2 or given.shape[1] != 3 or not given.size:
        raise ValueError(f"microphones must be concrete, with shape (mics, 3), got {given!r:.80}")
    return np.asarray(given - (given.max(0) + given.min(0)) / 2)


def _checked_sizes(size: Any, least: np.ndarray) -> np.ndarray:
    """The smallest room and the largest, `(2, 3)`."""
    size = size.tolist() if isinstance(size, np.ndarray) else size
    if not isinstance(size, Sequence) or len(size) != 3:
        raise ValueError(f"size must be three numbers or ranges, got {size!r}")
    named = zip(("length", "width", "height"), size, least.round(6), strict=True)
    ranges = [checks.interval(f"the {name} in size", v, low, 1000) for name, v, low in named]
    return np.array(ranges).T


class _Scene(NamedTuple):
    """What is drawn for each example. The first three have an axis of 1 for the sources."""

    rt60: Array
    size: Array
    centre: Array  # Of the microphones.
    places: Array  # Of the sources, (..., sources, 3).


def _draw_scene(
    draws: Draws, times: Ends, sizes: Any, distances: Ends, extent: Array, *, count: int
) -> _Scene:
    xp, size = draws.runtime.xp, draws.uniform(0, sizes, 1, 3)
    centre = draws.uniform(1, (_CLEARANCE + extent, size - _CLEARANCE - extent), 1, 3)
    azimuth = draws.uniform(2, (0, 2 * math.pi), count)
    elevation = draws.uniform(3, (-_ELEVATION, _ELEVATION), count)
    across, up = xp.cos(elevation), xp.sin(elevation)
    direction = xp.stack([across * xp.cos(azimuth), across * xp.sin(azimuth), up], -1)
    step = draws.uniform(4, distances, count, 1) * direction
    # A step that would leave the room turns towards the middle, where there is more space.
    fits = abs(centre + step - size / 2) <= size / 2 - _CLEARANCE
    step = xp.where(fits, step, xp.where(centre < size / 2, abs(step), -abs(step)))
    places = xp.clip(centre + step, _CLEARANCE, size - _CLEARANCE)
    return _Scene(draws.uniform(5, times, 1), size, centre, places)


def _play_in_room(
    x: Track,
    draws: Draws,
    ranges: tuple[Any, ...],
    offsets: Array,
    rate: float,
    pole: float,
    *,
    lead: int,
    taps: int,
    sources: bool,
    array: bool,
) -> Track:
    count = x.data.shape[-2] if sources else 1
    scene = draws.draw_settings(_draw_scene, *ranges, x.xp.abs(offsets).max(0), count=count)
    h = _responses(x, scene, offsets, rate, pole, lead=lead, taps=taps)
    # The responses are (*examples, sources, mics, taps), and are shared by any axes in between.
    rank, shared = len(draws.shape), x.data.ndim - 1 - len(draws.shape) - sources
    h = x.xp.expand_dims(h if sources else h[..., 0, :, :], tuple(range(rank, rank + shared)))
    signal = x.fill_padding()[..., None, :]
    y = convolution_span(signal, h[..., : lead + x.size], lead, x.size, BY_FFT, x.runtime)
    return x.with_data(y if array else y[..., 0, :])


def _responses(
    x: Track, scene: _Scene, offsets: Array, rate: float, pole: float, *, lead: int, taps: int
) -> Array:
    """`(..., sources, mics, taps)`, with the first microphone's direct sound at tap `lead`."""
    (rt60, size, centre, places), xp, per_metre = scene, x.xp, rate / SPEED_OF_SOUND
    walls = reflection_for(rt60, size, SPEED_OF_SOUND, x.runtime) * np.ones(6, size.dtype)
    source, mics = places[..., None, :] * per_metre, (centre + offsets)[..., None, :, :] * per_metre
    geometry = size[..., None, :] * per_metre, source, mics, walls[..., None, :]
    advance = xp.sqrt(((source - mics[..., :1, :]) ** 2).sum(-1, keepdims=True)) - lead
    horizon = lead + rate * rt60[..., None, None]
    direct, whole = (
        sum_images(geometry, advance, horizon, x.runtime, length=length, max_order=order)[0]
        for length, order in ((2 * lead, 0), (taps, ANY_ORDER))
    )
    # Only the echoes need the high-pass, and the direct sound keeps its phase.
    echoes = whole - (direct := resize_time(direct, taps))
    h = direct + high_pass(x.unpadded_like(echoes), pole).data
    return h / xp.sqrt((h[..., :1, :] ** 2).sum(-1, keepdims=True))
