"""The definition, in plain JAX."""

import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._core.safe_math import maximum_or_nan, peak_or_nan


def floored_log(S: Array, floors: Array, *, scale: float, reference: float) -> list[Array]:
    """The kernel."""
    floor = floors[..., :1, None]
    if floors.shape[-1] > 1:
        floor = maximum_or_nan(peak_or_nan(S, (-2, -1)) * floors[..., 1:, None], floor)
    return [scale * (jnp.log(maximum_or_nan(S, floor)) - np.log(reference).item())]
