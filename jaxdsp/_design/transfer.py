"""A filter as a numerator and a denominator."""

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._core.slicing import resized
from jaxdsp._design.factoring import factor

# A numerator this much longer than the denominator is cheaper, and safer, as a convolution.
_MOST_EXTRA_ZEROS = 8


@standard_promotion
def normalised(b: ArrayLike, a: ArrayLike) -> tuple[Array, Array]:
    """Checks a transfer function, and divides it by `a[..., 0]`."""
    b, a = checks.coefficients("b", b), checks.coefficients("a", a)
    b, a = (c if c.ndim else c[None] for c in (b, a))
    for name, c in (("b", b), ("a", a)):
        if c.shape[-1] == 0:
            raise ValueError(f"{name} must have at least one coefficient, got shape {c.shape}")
    checks.broadcast(b=b.shape[:-1], a=a.shape[:-1])
    if not is_traced(a) and not a[..., 0].all():
        raise ValueError("a[..., 0] must be other than 0, got 0")
    return b / a[..., :1], a / a[..., :1]


def as_sections(b: Array, a: Array) -> Array | None:
    """A normalised transfer function as scipy's sections, if it is to be run as such."""
    if a.shape[-1] == 1 or b.shape[-1] > a.shape[-1] + _MOST_EXTRA_ZEROS:
        return None
    if max(b.shape[-1], a.shape[-1]) <= 3:
        xp = namespace(b, a)
        halves = [resized(c, 3) for c in (b, a)]
        return xp.concatenate(xp.broadcast_arrays(*halves), axis=-1)[..., None, :]
    factors = None if is_traced(b, a) else factor(b, a)
    return None if factors is None else factors.sos
