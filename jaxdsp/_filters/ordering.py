"""The order in which a cascade's sections are run.

scipy's order can put all the low poles of a wide band-stop together. The signal between the halves
is then *tilted*: its gains at 0 Hz and at Nyquist differ by more digits than float64 has, and the
second half amplifies its rounding by as much.

An order is a matrix of booleans whose entry `[i, j]` says whether place i gets the given section j.
"""

import math

import numpy as np

from jaxdsp._core.dtypes import Array, namespace

# The limit on a cascade's tilt, multiplied by the relative rounding of its states. In float32 that
# is a tilt of 30000, which leaves a chunked signal within about -100 dB.
_MOST_TILTED_ROUNDING = 3.6e-3


def safe_order(analog: Array) -> Array:
    """An order in which the first few sections, however many, are like the whole at a lower order.

    The lowest poles go with the highest, and such pairs are drawn evenly from the whole range.
    """
    xp, count = namespace(analog), analog.shape[-2]
    pairs = sorted(range((count + 1) // 2), key=lambda rank: f"{rank:032b}"[::-1])
    ranks = np.array(list(dict.fromkeys(r for low in pairs for r in (low, count - 1 - low))))
    # Ranked by counting, because a sort takes long to compile.
    frequency = abs(analog[..., 5]) / (abs(analog[..., 3]) + np.finfo(analog.dtype).tiny ** 0.5)
    own, other = frequency[..., :, None], frequency[..., None, :]
    rank = xp.where(np.tri(count, k=-1, dtype=bool), other <= own, other < own).sum(-1)
    return rank[..., None, :] == ranks[:, None]


def order_for_states(analog: Array, safe: Array, rounding: float) -> tuple[Array, Array]:
    """The order to use where a caller keeps the states, with this rounding, and a gain for each.

    That is the given order, whose states are scipy's, unless it is too tilted and the safe order is
    far less so. In the safe order a section sees another level at 0 Hz. Its gain makes up for that,
    so that `sosfilt_zi` is the steady state in either order.
    """
    xp, count = namespace(analog), analog.shape[-2]
    ends = analog[..., [0, 2, 3, 5]]
    passes_both_ends = (ends != 0).all((-2, -1), keepdims=True)
    n2, n0, d2, d0 = xp.moveaxis(xp.where(passes_both_ends, ends, 1), -1, 0)
    tilts = xp.log(abs(n0 / n2 * (d2 / d0)))

    # `before[i, j]` says whether section j comes before place i.
    before = np.tri(count, k=-1, dtype=bool)
    safe_before = (safe.cumsum(-2) > 0) & ~safe
    given_tilt, safe_tilt = (
        abs((b * tilts[..., None, :]).sum(-1)).max(-1) for b in (before, safe_before)
    )
    limit = xp.maximum(math.log(_MOST_TILTED_ROUNDING / rounding), safe_tilt + math.log(10))
    moves = (given_tilt > limit)[..., None, None]

    was_before = (safe[..., None] & before).any(-2)
    at_dc = xp.where(moves, (n0 / d0)[..., None, :], 1)
    factors = xp.where(safe_before == was_before, 1, xp.where(safe_before, at_dc, 1 / at_dc))
    gains = math.prod(xp.moveaxis(factors, -1, 0))
    # A state divided by more than this could leave the range of float32.
    gains = xp.where((abs(gains) < 1e27) & (abs(gains) > 1e-27), gains, 1)
    return xp.where(moves, safe, np.eye(count, dtype=bool)), gains
