"""The states in which filters rest under a constant input."""

import itertools
import operator

from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._core.slicing import resize_time
from jaxdsp._design.origins import origin_of
from jaxdsp._design.sections import Sections, as_cascade
from jaxdsp._design.transfer import complex_sections, normalise_coefficients


@standard_promotion
def lfilter_zi(b: ArrayLike, a: ArrayLike) -> Array:
    """The `zi` with which `lfilter` starts in its steady state for an input of ones.

    Args:
        b: The numerator, `(..., taps)`.
        a: The denominator, `(..., taps)`, with no pole at z = 1.

    Returns:
        Shape `(..., order)`: NumPy float64, or a JAX array if an argument is traced.

    See Also:
        `lfilter` takes it as `zi`, and `sosfilt_zi` is the same for sections.

    Example:
        >>> dsp.lfilter_zi([0.5], [1, -0.5])
        array([0.5])
    """
    designed, (b, a) = origin_of(b, a), normalise_coefficients(b, a)
    if designed is None:
        return direct_form_state(b, a, dc_gain(b, a))
    return direct_form_state(b, a, (designed.analog[..., 2] / designed.analog[..., 5]).prod(-1))


@standard_promotion
def sosfilt_zi(sos: Sections | ArrayLike) -> Array:
    """The `zi` with which `sosfilt` starts in its steady state for an input of ones.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`, with no pole at z = 1.

    Returns:
        Shape `(sections, ..., 2)` for `sos` of shape `(..., sections, 6)`: NumPy float64, or a JAX
        array if `sos` is traced.

    See Also:
        `sosfilt` takes it as `zi`, and `lfilter_zi` is the same for a transfer function.

    Example:
        >>> dsp.sosfilt_zi([[0.5, 0, 0, 1, -0.5, 0]])
        array([[0.5, 0. ]])
    """
    if pairs := complex_sections(sos):
        levels = itertools.accumulate((dc_gain(*pair)[..., None] for pair in pairs), operator.mul)
        states = [k * lfilter_zi(*pair) for k, pair in zip([1, *levels], pairs, strict=False)]
        return namespace(states).stack(states)
    sections = as_cascade(origin_of(sos) or sos)
    xp, analog, rows = namespace(sections), sections.analog, sections.sos
    check_no_pole_at_dc(analog[..., 5], "sos")
    gains = analog[..., 2] / analog[..., 5]
    levels = xp.concatenate([xp.ones_like(gains[..., :1]), xp.cumprod(gains[..., :-1], -1)], -1)
    return xp.moveaxis(
        levels[..., None] * direct_form_state(rows[..., :3], rows[..., 3:], gains), -2, 0
    )


@standard_promotion
def dc_gain(b: Array, a: Array) -> Array:
    """The gain of a normalised transfer function at 0 Hz."""
    check_no_pole_at_dc(a.sum(-1), "a")
    return b.sum(-1) / a.sum(-1)


def check_no_pole_at_dc(denominators: Array, name: str) -> None:
    """Raises if a concrete denominator vanishes at z = 1."""
    if not is_traced(denominators) and not denominators.all():
        raise ValueError(f"{name} must have no pole at z = 1, where there is no steady state")


def direct_form_state(b: Array, a: Array, gain: Array) -> Array:
    """The steady state of a normalised transfer function that has this gain at 0 Hz."""
    b, a = (resize_time(c, max(b.shape[-1], a.shape[-1])) for c in (b, a))
    return (b - a * gain[..., None])[..., :0:-1].cumsum(-1)[..., ::-1]
