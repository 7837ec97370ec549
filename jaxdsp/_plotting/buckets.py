"""The cost of a choice of buckets."""

from collections.abc import Iterable

import numpy as np

from jaxdsp._bucketing.buckets import Buckets, checked_buckets
from jaxdsp._core import checks
from jaxdsp._plotting.canvas import Axes, checked_axes


def padding(
    lengths: Iterable[int],
    buckets: Buckets | Iterable[int] | None = None,
    *,
    sample_rate: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws clips from the shortest to the longest, under the padding that their buckets add.

    The title gives the number of buckets in use, and padding's share of all the samples.

    Args:
        lengths: The clips' lengths in samples.
        buckets: The lengths to pad to; by default `Buckets.geometric()`.
        sample_rate: If given, lengths are shown in seconds.
        ax: The matplotlib axes to draw on; by default those of a new figure.

    Returns:
        The axes.

    See Also:
        `jaxdsp.Buckets.fit` finds the sizes that waste least.

    Example:
        >>> dsp.plot.padding([50, 100, 150], [100, 200]).get_title()
        '2 buckets, 25.0% padding'
    """
    true = np.sort([checks.integer("each of lengths", n, 0) for n in lengths])
    if not true.size:
        raise ValueError("lengths must hold at least one length, got none")
    padded = np.array(list(map(checked_buckets(buckets), true)))
    unit = 1 if sample_rate is None else checks.positive("sample_rate", sample_rate)
    ax, used = checked_axes(ax), len(set(padded))
    ax.stairs(true / unit, fill=True, color="C0", label="audio")
    ax.stairs(padded / unit, baseline=true / unit, fill=True, color="C1", label="padding")
    ax.set(
        title=f"{used} bucket{'s' * (used > 1)}, {1 - true.sum() / padded.sum():.1%} padding",
        xlim=(0, len(true)),
        xlabel="clips, by length",
        ylabel="samples" if sample_rate is None else "length (s)",
    )
    ax.legend(loc="upper left")
    return ax
