"""Removing a mean or a line."""

from typing import Literal

import numpy as np

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._signal.arguments import with_time_last
from jaxdsp._spectral.trend import Trend, remove_trend


@answers_in_kind
def detrend(
    data: SignalKind | ArrayLike,
    axis: int = -1,
    type: Literal[Trend, "l", "c"] = "linear",
    bp: ArrayLike | int = 0,
    overwrite_data: bool = False,
) -> SignalKind:
    """Removes the mean, or a line from each piece between the break points `bp`.

    Args:
        data: The signal.
        axis: The axis of time. For a `Padded` it must be the last.
        type: "linear" for a least-squares line, or "constant" for the mean.
        bp: The samples at which a new line starts.
        overwrite_data: Has no effect: `data` is never overwritten.

    Returns:
        The shape of `data`.

    See Also:
        `jaxdsp.cmvn` also divides by the deviation.

    Example:
        >>> dsp.signal.detrend(jnp.array([1.0, 2, 9]), type="constant")
        Array([-3., -2.,  5.], dtype=float32)
    """
    signal = with_time_last(data, axis, name="data")
    checks.flag("overwrite_data", overwrite_data)
    if checks.choice("type", type, ("linear", "constant", "l", "c")).startswith("c"):
        return signal.move_back(run(_detrend, signal.track, trend="constant", starts=(0,)))
    breaks = {
        checks.integer("bp", b, 0, signal.track.size) for b in np.asarray(bp).ravel().tolist()
    }
    starts = tuple(sorted({0} | (breaks - {signal.track.size})))
    return signal.move_back(run(_detrend, signal.track, trend="linear", starts=starts))


def _detrend(x: Track, *, trend: Trend, starts: tuple[int, ...]) -> Track:
    pieces = [
        remove_trend(x.with_data(x.data[..., a:b], x.xp.clip(x.lengths - a, 0, b - a)), trend).data
        for a, b in zip(starts, (*starts[1:], x.size), strict=True)
    ]
    return x.with_data(x.xp.concatenate(pieces, axis=-1) if len(pieces) > 1 else pieces[0])
