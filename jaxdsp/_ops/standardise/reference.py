"""The definition, in plain JAX."""

from jaxdsp._boundary import Track
from jaxdsp._core.safe_math import safe_power
from jaxdsp._core.slicing import resize_time


def centre_and_scale(x: Track, *, ddof: int, inner: float, outer: float, divides: bool) -> Track:
    """(x - mean) / (sqrt(variance + inner) + outer), or without `divides` just the numerator."""
    # Measuring from the first frame makes a constant band exactly zero.
    shifted = x.with_data(x.fill_padding() - resize_time(x.fill_padding(), 1))
    centred = x.with_data(shifted.data - shifted.mean()).fill_padding()
    if divides:
        centred = centred / (safe_power(x.with_data(centred**2).mean(ddof) + inner, 0.5) + outer)
    return x.with_data(centred)
