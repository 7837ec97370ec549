"""Second-order sections in a form that survives float32."""

from typing import Any, Self

import jax
import numpy as np

from jaxdsp._core.dtypes import Array, coefficients, namespace
from jaxdsp._kernels.realise import to_analog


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
        order: Twice the number of sections, less those known to be of first order. It is static.

    Example:
        >>> dsp.Sections.from_sos([[1, 0, 0, 1, -0.5, 0]]).sos
        array([[ 1. ,  0. ,  0. ,  1. , -0.5,  0. ]])
    """

    __slots__ = ("analog", "order")
    analog: Array
    order: int

    def __init__(self, analog: Any) -> None:
        self.analog = checked_rows("analog", analog)
        self.order = 2 * self.analog.shape[-2]
        if isinstance(self.analog, np.ndarray) and not self.analog[..., 3:].sum(-1).all():
            raise ValueError("analog must have d2 + d1 + d0 other than 0 in every section, got 0")

    @classmethod
    def from_sos(cls, sos: Any) -> Self:
        """Converts scipy's `(..., sections, 6)`. Known values are converted in float64."""
        sos = checked_rows("sos", sos)
        if isinstance(sos, np.ndarray) and not sos[..., 3].all():
            raise ValueError("sos must have a0, column 3, other than 0 in every section; got 0")
        order = 2 * sos.shape[-2]
        if isinstance(sos, np.ndarray) and sos.size:
            order -= int((sos[..., 2::3] == 0).sum(-2).min())
        return cls.tree_unflatten(order, [to_analog(sos)])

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

    def tree_flatten(self) -> tuple[list[Array], int]:
        """Takes the sections apart, for JAX."""
        return [self.analog], self.order

    @classmethod
    def tree_unflatten(cls, order: int, leaves: list[Any]) -> Self:
        """Rebuilds sections without checks, because JAX passes placeholders as leaves."""
        sections = object.__new__(cls)
        (sections.analog,), sections.order = leaves, order
        return sections


def checked_rows(name: str, value: Any) -> Array:
    """Coefficients of shape `(..., sections, 6)`."""
    rows = coefficients(name, value)
    if rows.ndim == 1:
        rows = rows[None]
    if rows.ndim < 2 or rows.shape[-1] != 6 or rows.shape[-2] == 0:
        raise ValueError(f"{name} must have shape (..., sections, 6), got {np.shape(value)}")
    return rows


def as_cascade(sos: Any) -> Sections:
    """Checked `Sections`, from `Sections` or from an array in scipy's form."""
    if isinstance(sos, Sections):
        return Sections.tree_unflatten(sos.order, [checked_rows("sos", sos.analog)])
    return Sections.from_sos(sos)


def stack_section(*six: Array) -> Array:
    """One section, shape `(..., 1, 6)`, from its six coefficients."""
    xp = namespace(*six)
    return xp.stack(xp.broadcast_arrays(*six), axis=-1)[..., None, :]
