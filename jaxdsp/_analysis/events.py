"""Lists of frames, whose lengths depend on values."""

from typing import Literal, NamedTuple

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.slicing import take_time
from jaxdsp._ops.peaks.op import places

Units = Literal["frames", "samples", "time"]


class FrameUnits(NamedTuple):
    """How frames are counted for the caller."""

    sample_rate: float
    hop: int
    units: Units


def checked_units(
    sample_rate: float | None, hop_length: int, units: Units = "frames"
) -> FrameUnits:
    """Checks `units`, with the rate and the hop that convert frames to them."""
    rate = checks.positive("sample_rate", sample_rate)
    hop = checks.integer("hop_length", hop_length)
    return FrameUnits(rate, hop, checks.choice("units", units, Units))


def list_frames(frames: Track, chosen: Array) -> Track:
    """The int32 positions of the valid frames that are chosen, with a count for each row."""
    chosen = chosen & frames.mask
    # With a leading axis, NumPy too gives a place for every frame.
    found = places(chosen[None], frames.runtime)[0].astype(np.int32)
    return Track(found, chosen.sum(-1, np.int32), frames.runtime)


def keep_events(events: Track, kept: Array) -> Track:
    """A list without some of its entries."""
    entries = list_frames(events, kept)
    return entries.with_data(take_time(events.data, entries.data))


def in_callers_units(events: Track, source: Track, clock: FrameUnits) -> Track:
    """Converts frames to the caller's units. A row with a NaN gets one entry, NaN or -1."""
    xp, has_nan = events.xp, events.xp.isnan(source.fill_padding()).any(-1)
    if clock.units == "time":
        times = events.data.astype(source.dtype) * (clock.hop / clock.sample_rate)
        values = xp.where(has_nan[..., None], np.nan, times)
    else:
        step = clock.hop if clock.units == "samples" else 1
        checks.integer("the last frame's sample", max(events.size - 1, 0) * step, 0)
        values = xp.where(has_nan[..., None], -1, events.data * step)
    return events.with_data(values, xp.where(has_nan, 1, events.lengths))
