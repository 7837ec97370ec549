"""Filter design that works under `jit` and `grad`.

Recursive designs return `Sections`. Concrete arguments are worked in float64 in NumPy, and
traced ones in JAX. Array arguments become leading axes, for a filter per example or a bank.
"""

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import ArrayLike, namespace, standard_promotion
from jaxdsp._design.cookbook import (
    allpass,
    bandpass,
    highpass,
    highshelf,
    lowpass,
    lowshelf,
    notch,
    peaking,
)
from jaxdsp._design.firwin import firwin
from jaxdsp._design.prototypes import bessel, butter, cheby1, cheby2, ellip
from jaxdsp._design.sections import Sections, as_cascade, filter_orders, unchecked_sections
from jaxdsp._runtime.transfers import embed_constants_if_guarded

__all__ = [
    "allpass",
    "bandpass",
    "bessel",
    "butter",
    "cascade",
    "cheby1",
    "cheby2",
    "ellip",
    "firwin",
    "highpass",
    "highshelf",
    "lowpass",
    "lowshelf",
    "notch",
    "peaking",
    "stable",
]

# Within these bounds on its logarithms, a section stays stable even once rounded to float32.
_LOG_FREQUENCY, _LOG_DAMPING = 9.0, 6.0


@embed_constants_if_guarded
@standard_promotion
def cascade(*filters: Sections | ArrayLike) -> Sections:
    """Joins filters in series.

    Args:
        *filters: `Sections`, or arrays in scipy's `sos` form. Their leading axes broadcast.

    Returns:
        `Sections` that hold all of their sections, in order.

    See Also:
        `jaxdsp.sosfilt` applies the result.

    Example:
        >>> low = dsp.design.lowshelf(48000, 100.0, 3.0)
        >>> dsp.design.cascade(low, dsp.design.butter(3, 0.5)).order
        5
    """
    if not filters:
        raise ValueError("filters must hold at least one filter, got none")
    parts = [as_cascade(one) for one in filters]
    batch = checks.broadcast(**{f"filters[{i}]": p.analog.shape[:-2] for i, p in enumerate(parts)})
    xp = namespace(parts)
    rows = [xp.broadcast_to(p.analog, batch + p.analog.shape[-2:]) for p in parts]
    analog, total = xp.concatenate(rows, -2), sum(map(filter_orders, parts))
    return unchecked_sections(analog, total if isinstance(total, int) else None)


@embed_constants_if_guarded
def stable(params: ArrayLike) -> Sections:
    """Sections that are stable for every value of their parameters, for learning.

    Each is a state-variable filter. All zeros give a filter that changes nothing; start the
    sections at different frequencies, so that they learn different things.

    Args:
        params: Shape `(..., sections, 5)`: the logarithms of `tan(pi * frequency / sample_rate)`
            and of `1 / Q`, which saturate smoothly at ±9 and ±6; then how much of the high-pass,
            band-pass and low-pass outputs to add to the input.

    Returns:
        `Sections` with the leading axes of `params`.

    See Also:
        `peaking` and the shelves learn settings that a person can read.

    References:
        V. Zavalishin, "The Art of VA Filter Design", chapter 4.

    Example:
        >>> dsp.sosfilt(dsp.design.stable(jnp.zeros((2, 5))), jnp.arange(3.0))
        Array([0., 1., 2.], dtype=float32)
    """
    params = checks.coefficients("params", params)
    if params.ndim < 2 or params.shape[-1] != 5:
        raise ValueError(f"params must have shape (..., sections, 5), got {np.shape(params)}")
    xp = namespace(params)
    g, k = (
        xp.exp(bound * xp.tanh(params[..., i] / bound))
        for i, bound in enumerate((_LOG_FREQUENCY, _LOG_DAMPING))
    )
    below = xp.stack([1 / g, k, g], axis=-1)
    return Sections(xp.concatenate([(1 + params[..., 2:]) * below, below], axis=-1))
