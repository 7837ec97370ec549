"""Forward-backward filtering, with scipy's treatment of the edges."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.extension import outside, with_ends
from jaxdsp._core.track import Signal, Track, take_run, take_time
from jaxdsp._filters.lfilter import as_sections, lfilter, normalised
from jaxdsp._filters.realisation import Realisation
from jaxdsp._filters.sections import Sections, as_cascade
from jaxdsp._filters.sosfilt import realised, run_sections
from jaxdsp._filters.steady_state import dc_gain, refuse_pole_at_dc

_PADTYPES = ("odd", "even", "constant", None)


def sosfiltfilt(
    sos: Sections | Any, x: Signal, *, padtype: str | None = "odd", padlen: int | None = None
) -> Signal:
    """Filters forwards and then backwards, which squares the gain and cancels the phase.

    Args:
        sos: As for `sosfilt`.
        x: Shape `(..., samples)`, longer than `padlen`. A row of a `Padded` that is not gets as
            much extension as it has samples for.
        padtype: How the ends are extended: "odd", "even", "constant" or None.
        padlen: By how many samples; by default three times the filter's order plus one.

    Returns:
        Shape `(..., samples)`.

    Example:
        >>> y = dsp.sosfiltfilt(dsp.design.butter(4, 0.1), jnp.arange(200.0))
        >>> round(float(y[100]), 2)
        100.0
    """
    track, sections = Track.of(x), as_cascade(sos)
    padlen = _checked_padlen(padtype, padlen, sections.order + 1, track)
    return _checked_sections(sos, track, padtype, padlen, "sos")


def filtfilt(
    b: Any, a: Any, x: Signal, *, padtype: str | None = "odd", padlen: int | None = None
) -> Signal:
    """`sosfiltfilt` for a transfer function. `b`, `a` and `x` are as for `lfilter`.

    Example:
        >>> dsp.filtfilt([0.5, 0.5], 1, jnp.zeros(9).at[4].set(4))[2:7]
        Array([0., 1., 2., 1., 0.], dtype=float32)
    """
    track, (b, a) = Track.of(x), normalised(b, a)
    checks.broadcast(b=b.shape[:-1], a=a.shape[:-1], x=track.data.shape[:-1])
    padlen = _checked_padlen(padtype, padlen, max(b.shape[-1], a.shape[-1]), track)
    if (sos := as_sections(b, a)) is not None:
        return _checked_sections(sos, track, padtype, padlen, "a")

    # Starting in the steady state for the first value is the same as filtering the difference.
    gain = cast(dc_gain(b, a), track.dtype)[..., None]
    y = _extended(track, padtype, padlen)
    for _ in range(2):
        first = y.data[..., :1]
        y = Track.of(lfilter(b, a, y.with_data(y.data - first).signal()))
        y = y.with_data(y.data + gain * first).reversed()
    inner = take_run(y.data, _margin(track, padlen)[..., 0], track.size)
    return track.broadcast_with(inner).zeroed()


def _checked_padlen(padtype: str | None, padlen: int | None, taps: int, x: Track) -> int:
    if checks.choice("padtype", padtype, _PADTYPES) is None:
        return 0
    padlen = 3 * taps if padlen is None else checks.integer("padlen", padlen, 0, 2**24)
    if x.stated is None and 0 < x.size <= padlen:
        raise ValueError(f"x must be longer than padlen, which is {padlen}; got {x.size} samples")
    return padlen


def _checked_sections(sos: Any, x: Track, padtype: str | None, padlen: int, name: str) -> Signal:
    refuse_pole_at_dc(as_cascade(sos).analog[..., 5], name)
    return _both_ways(realised(sos, x, name), x, padtype, padlen)


def _margin(x: Track, padlen: int) -> Array:
    """How far each row is extended, as `(..., 1)`."""
    return jnp.clip(x.per_row(x.lengths)[..., None] - 1, 0, padlen)


def _continued(x: Track, positions: Array, padtype: str | None) -> Array:
    """The extended signal at positions less than one length beyond its ends."""
    data, last = x.filled(), x.per_row(x.lengths)[..., None] - 1
    nearest = jnp.clip(positions, 0, last)
    edge, mirrored = take_time(data, nearest), take_time(data, 2 * nearest - positions)
    return 2 * edge - mirrored if padtype == "odd" else mirrored if padtype == "even" else edge


@functools.partial(jax.jit, static_argnums=(1, 2))
def _extended(x: Track, padtype: str | None, padlen: int) -> Track:
    margin, positions = _margin(x, padlen), outside(x.per_row(x.lengths)[..., None], padlen, padlen)
    data = with_ends(x, _continued(x, positions, padtype), padlen)
    if x.stated is not None:
        data = take_run(data, padlen - margin[..., 0], data.shape[-1])
    return x.with_data(data, x.lengths + 2 * margin.reshape(x.lengths.shape))


@functools.partial(jax.jit, static_argnums=(2, 3))
def _both_ways(filter_: Realisation, x: Track, padtype: str | None, padlen: int) -> Signal:
    # The two extensions are filtered apart from the signal, which is then never copied.
    margin, lengths = _margin(x, padlen), x.per_row(x.lengths)[..., None]
    steps, unit = np.arange(max(padlen, 1), dtype=np.int32), filter_.steady_state()

    def run(
        data: Array, count: Array, state: Array, backwards: bool = False
    ) -> tuple[Array, Array]:
        whole = x.stated is None and x.size > padlen > 0
        count = None if whole else jnp.broadcast_to(count[..., 0], data.shape[:-1])
        y, state = run_sections(filter_, Track(data, count), state, backwards)
        return y.data, state

    head = _continued(x, steps - margin, padtype)
    _, state = run(head, margin, unit * head[..., :1, None])
    y, state = run(x.data, lengths, state)
    tail, _ = run(_continued(x, lengths + steps, padtype), margin, state)
    last = jnp.where(margin > 0, take_time(tail, margin - 1), take_time(y, lengths - 1))
    _, state = run(tail, margin, unit * last[..., None], True)
    return x.broadcast_with(run(y, lengths, state, True)[0]).signal()
