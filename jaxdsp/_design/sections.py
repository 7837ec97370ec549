"""Second-order sections in a form that survives float32."""

from typing import Any

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, namespace, standard_promotion
from jaxdsp._ops.state_space.reference import to_analog
from jaxdsp._runtime.replay import OPTION_KEYS, option_key

_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@jax.tree_util.register_pytree_node_class
class Sections:
    """A cascade of second-order sections, in a well-conditioned form. It is a pytree.

    Each section is `(n2 s² + n1 s + n0) / (d2 s² + d1 s + d0)`, with `s = (z - 1) / (z + 1)`. That
    describes the same filters as scipy's `sos`, but a pole near 0 Hz or Nyquist shows as a small
    coefficient instead of as a small difference, so rounding to float32 hardly moves it. A section
    is stable exactly when `d2`, `d1` and `d0` have one sign.

    Args:
        analog: `(n2, n1, n0, d2, d1, d0)` for each section, shape `(..., sections, 6)`.

    Attributes:
        analog: The one leaf.

    Example:
        >>> dsp.Sections.from_sos([[1, 0, 0, 1, -0.5, 0]]).sos
        array([[ 1. ,  0. ,  0. ,  1. , -0.5,  0. ]])
    """

    __slots__ = ("_order", "analog")
    analog: Array
    # Facts about the design. They are outside the pytree, so that designs of any order can stack.
    _order: int | None

    def __init__(self, analog: ArrayLike) -> None:
        self.analog = checked_rows("analog", analog)
        self._order = 2 * self.analog.shape[-2]
        if isinstance(self.analog, np.ndarray) and not self.analog[..., 3:].sum(-1).all():
            raise ValueError("analog must have d2 + d1 + d0 other than 0 in every section, got 0")

    @classmethod
    def from_sos(cls, sos: ArrayLike) -> "Sections":
        """Converts sections from scipy's form. Concrete values are converted in float64.

        Args:
            sos: Shape `(..., sections, 6)`.

        Returns:
            `Sections` of the same filter.

        Example:
            >>> dsp.Sections.from_sos([[1, 2, 1, 4, 0, 0]]).analog
            array([[0., 0., 1., 1., 2., 1.]])
        """
        sos = checked_rows("sos", sos)
        if isinstance(sos, np.ndarray) and not sos[..., 3].all():
            raise ValueError("sos must have a0, column 3, other than 0 in every section; got 0")
        order = None
        if isinstance(sos, np.ndarray) and sos.ndim == 2:
            order = 2 * len(sos) - int((sos[:, 2::3] == 0).sum(0).min())
        return unchecked_sections(to_analog(sos), order)

    @property
    def order(self) -> int:
        """Twice the number of sections, less those of first order; in a bank, the highest.

        In sections that arrive traced, every section counts as of second order.
        """
        if self._order is not None:
            return self._order
        counted = filter_orders(self)
        return 2 * self.analog.shape[-2] if is_traced(counted) else int(np.max(counted, initial=0))

    @property
    def sos(self) -> Array:
        """The sections in scipy's form, with `a0 = 1`. In float32 this loses their accuracy."""
        columns = []
        for first in (0, 3):
            c2, c1, c0 = (self.analog[..., first + i] for i in range(3))
            columns += [c2 + c1 + c0, 2 * (c0 - c2), c2 - c1 + c0]
        return namespace(self.analog).stack(columns, axis=-1) / columns[3][..., None]

    def __repr__(self) -> str:
        return f"Sections({self.analog!r})"

    def tree_flatten(self) -> tuple[list[Array], None]:
        """Takes the sections apart, for JAX."""
        return [self.analog], None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: list[Any]) -> "Sections":
        """Rebuilds sections without checks, because JAX passes placeholders as leaves."""
        return unchecked_sections(leaves[0], None)


OPTION_KEYS[Sections] = lambda sections: (option_key(sections.analog), sections._order)


def unchecked_sections(analog: Array, order: int | None) -> Sections:
    """`Sections` without checks. With no `order`, it is read from the coefficients."""
    sections = object.__new__(Sections)
    sections.analog, sections._order = analog, order
    return sections


def filter_orders(sections: Sections) -> int | Array:
    """Each filter's order. scipy's b2 and a2, which are c2 - c1 + c0, vanish in first order."""
    if sections._order is not None:
        return sections._order
    c = checks.coefficients("analog", sections.analog)
    xp, c = namespace(c), c.reshape(*c.shape[:-1], 2, 3)
    absent = xp.abs(c[..., 0] - c[..., 1] + c[..., 2]) <= _ROUNDING * xp.abs(c).sum(-1)
    return 2 * c.shape[-3] - absent.sum(-2).min(-1)


def checked_rows(name: str, value: Any, complex_ok: bool = False) -> Array:
    """Coefficients of shape `(..., sections, 6)`."""
    rows = checks.coefficients(name, value, complex_ok)
    if rows.ndim == 1:
        rows = rows[None]
    if rows.ndim < 2 or rows.shape[-1] != 6 or rows.shape[-2] == 0:
        raise ValueError(f"{name} must have shape (..., sections, 6), got {np.shape(value)}")
    return rows


def as_cascade(sos: Sections | ArrayLike) -> Sections:
    """Checked `Sections`, from `Sections` or from an array in scipy's form."""
    if isinstance(sos, Sections):
        return unchecked_sections(checked_rows("sos", sos.analog), sos._order)
    return Sections.from_sos(sos)


@standard_promotion
def stack_section(*six: Array | float) -> Array:
    """One section, shape `(..., 1, 6)`, from its six coefficients."""
    xp = namespace(*six)
    return xp.stack(xp.broadcast_arrays(*six), axis=-1)[..., None, :]
