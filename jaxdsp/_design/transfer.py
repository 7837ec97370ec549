"""A filter as a numerator and a denominator."""

from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    as_array,
    is_complex,
    is_traced,
    namespace,
    standard_promotion,
)
from jaxdsp._core.slicing import resize_time
from jaxdsp._design.factoring import factor
from jaxdsp._design.sections import Sections, checked_rows
from jaxdsp._runtime.transfers import embed_constants_if_guarded

# A numerator this much longer than the denominator is cheaper, and safer, as a convolution.
_MOST_EXTRA_ZEROS = 8


@embed_constants_if_guarded
@standard_promotion
def normalise_coefficients(b: ArrayLike, a: ArrayLike) -> tuple[Array, Array]:
    """Checks a transfer function, and divides it by `a[..., 0]`."""
    b, a = (checks.coefficients(*given, complex_ok=True) for given in (("b", b), ("a", a)))
    b, a = (c if c.ndim else c[None] for c in (b, a))
    for name, c in (("b", b), ("a", a)):
        if c.shape[-1] == 0:
            raise ValueError(f"{name} must have at least one coefficient, got shape {c.shape}")
    checks.broadcast(b=b.shape[:-1], a=a.shape[:-1])
    if not is_traced(a) and not a[..., 0].all():
        raise ValueError("a[..., 0] must be other than 0, got 0")
    return b / a[..., :1], a / a[..., :1]


def complex_sections(sos: Sections | ArrayLike) -> list[tuple[Array, Array]]:
    """Each section of a complex `sos`, normalised; or none for a real one."""
    if isinstance(sos, Sections) or not is_complex(sos := as_array("sos", sos)):
        return []
    rows = checked_rows("sos", sos, complex_ok=True)
    if not is_traced(rows) and not rows[..., 3].all():
        raise ValueError("sos must have a0, column 3, other than 0 in every section; got 0")
    return [
        normalise_coefficients(rows[..., i, :3], rows[..., i, 3:]) for i in range(rows.shape[-2])
    ]


def as_sections(b: Array, a: Array) -> Array | None:
    """A normalised transfer function as scipy's sections, if it is to be run as such."""
    if is_complex(b, a) or a.shape[-1] == 1 or b.shape[-1] > a.shape[-1] + _MOST_EXTRA_ZEROS:
        return None
    if max(b.shape[-1], a.shape[-1]) <= 3:
        xp = namespace(b, a)
        halves = [resize_time(c, 3) for c in (b, a)]
        return xp.concatenate(xp.broadcast_arrays(*halves), axis=-1)[..., None, :]
    factors = None if is_traced(b, a) else factor(b, a)
    return None if factors is None else factors.sos
