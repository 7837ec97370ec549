"""Lists of frames, whose lengths depend on values."""

from typing import Literal, NamedTuple

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import take_time
from jaxdsp._core.track import Track
from jaxdsp._kernels.peaks import places

Units = Literal["frames", "samples", "time"]


class Clock(NamedTuple):
    """How frames are counted for the caller."""

    sample_rate: float
    hop: int
    units: Units


def checked_clock(sample_rate: float | None, hop_length: int, units: Units = "frames") -> Clock:
    """From the arguments of those names."""
    rate, hop = (
        checks.positive("sample_rate", sample_rate),
        checks.integer("hop_length", hop_length),
    )
    return Clock(rate, hop, checks.choice("units", units, Units))


def listed(frames: Track, chosen: Array) -> Track:
    """The int32 positions of the valid frames that are chosen, with a count for each row."""
    chosen = chosen & frames.mask
    return Track(places(chosen).astype(np.int32), chosen.sum(-1, np.int32), frames.runtime)


def only(events: Track, kept: Array) -> Track:
    """A list without some of its entries."""
    entries = listed(events, kept)
    return entries.with_data(take_time(events.data, entries.data))


def reported(events: Track, source: Track, clock: Clock) -> Track:
    """In the caller's units. A row whose source has a NaN gets one entry, which is NaN or -1."""
    xp, spoiled = events.xp, events.xp.isnan(source.filled()).any(-1)
    if clock.units == "time":
        times = events.data.astype(source.dtype) * (clock.hop / clock.sample_rate)
        values = xp.where(spoiled[..., None], np.nan, times)
    else:
        step = clock.hop if clock.units == "samples" else 1
        checks.integer("the last frame's sample", max(events.size - 1, 0) * step, 0)
        values = xp.where(spoiled[..., None], -1, events.data * step)
    return events.with_data(values, xp.where(spoiled, 1, events.lengths))
