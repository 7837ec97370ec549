"""Linear prediction by Burg's method (1975)."""

import jax

from jaxdsp._boundary import Signal, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._ops.burg.op import burg


@replayable
def lpc(x: Signal, *, order: int) -> jax.Array:
    """Linear-prediction coefficients, with the values of `librosa.lpc`. The filter is stable.

    To keep it so for a pure tone in float32, the prediction error has a floor, 110 dB down.

    Args:
        x: Shape `(..., samples)`. For coefficients that follow a signal, pass its frames.
        order: The number of past samples that predict the next, from 1 to 4096.

    Returns:
        The denominator `(..., order + 1)`, starting with 1. Silence gives 1, 0, 0, ...

    See Also:
        `lfilter` and `allpole` apply the coefficients.

    References:
        J. P. Burg, "Maximum entropy spectral analysis", 1975.

    Example:
        >>> dsp.lpc(jnp.ones(100), order=1)
        Array([ 1., -1.], dtype=float32)
    """
    return run(burg, as_track(x), order=checks.integer("order", order, 1, 4096))
