"""The definition, in plain JAX."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import maximum_or_nan
from jaxdsp._ops.stft.op import STFT


def frame_distances(
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    y: Array,
    least: Array,
    *filters: Array,
    **params: Any,
) -> list[Array]:
    """The kernel."""
    spectra = (STFT(v, lengths, counts, window, *filters, **params)[0] for v in (x, y))
    a, b = jnp.broadcast_arrays(*(maximum_or_nan(S, least[..., None, None]) for S in spectra))
    # Unlike `abs`, this has no slope where the two agree.
    terms = (a - b) ** 2, b**2, jnp.sign(a - b) * jnp.log(a / b)
    sums = jnp.stack([term.sum(-2) for term in terms], -2)
    if params["whole"]:
        return [sums]
    return [jnp.where(np.arange(sums.shape[-1]) < counts[..., None, None], sums, 0)]
