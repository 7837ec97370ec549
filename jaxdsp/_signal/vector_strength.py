"""How closely events keep to a period (Goldberg and Brown, 1969)."""

import numpy as np

from jaxdsp._boundary import Signal, Track, answers_in_kind, as_track, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, cast, complex_of
from jaxdsp._core.safe_math import magnitude
from jaxdsp._signal.arguments import check_own_rank, common_dtype, given_dtype


@answers_in_kind
def vectorstrength(events: Signal, period: ArrayLike) -> tuple[Array, Array]:
    """The length and the angle of the mean of unit vectors that turn once in each period.

    Args:
        events: The times, along one axis. A `Padded` holds a list for each of its lengths.
        period: One period, or a list of them. It may be traced.

    Returns:
        The strength, from 0 to 1, and the phase in radians. Each has the shape of `period`, after
        that of any lengths.

    See Also:
        `lombscargle` finds periods in values that are measured at uneven times.

    References:
        J. M. Goldberg and P. B. Brown, "Response of binaural neurons of dog superior olivary
        complex to dichotic tonal stimuli", 1969.

    Example:
        >>> dsp.signal.vectorstrength(jnp.array([0.5, 2.5, 4.5, 6.5]), [2.0, 4.0])[0].round(4)
        Array([1., 0.], dtype=float32)
    """
    promoted = common_dtype(given_dtype("events", events), given_dtype("period", period))
    x = as_track(events, "events", rank=0, precise=True, promoted=promoted)
    if x.data.ndim:
        check_own_rank("events", x, 1)
    if (periods := checks.bounded("period", period, 0)).ndim > 1:
        raise ValueError(f"period must be a number or a list of them, got shape {periods.shape}")
    checks.result_shape(periods.shape + x.data.shape)
    strength, phase = run(_mean_vector, x, cast(periods, x.dtype))
    return (strength[()], phase[()]) if isinstance(strength, np.ndarray) else (strength, phase)


def _mean_vector(x: Track, periods: Array) -> tuple[Array, Array]:
    xp, shape = x.xp, x.data.shape[:-1] + periods.shape
    times = x.with_data(xp.atleast_1d(x.data)).fill_padding()[..., None, :]
    # The remainder is exact, and so late events keep their phase.
    angles = 2 * np.pi * (xp.fmod(times, periods.reshape(-1, 1)) / periods.reshape(-1, 1))
    real, imag = (x.with_data(part(angles)).mean().reshape(shape) for part in (xp.cos, xp.sin))
    strength = magnitude(complex_of(real, imag))
    return strength, xp.arctan2(imag, xp.where(strength == 0, 1, real))
