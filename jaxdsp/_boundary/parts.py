"""Complex signals through real kernels: a real linear map acts on each part by itself."""

from collections.abc import Callable
from typing import Any, TypeVar

from jaxdsp._boundary.track import Track
from jaxdsp._core.dtypes import Array, complex_dtype, complex_of, is_complex
from jaxdsp._runtime import plain

T = TypeVar("T")


def on_real_and_imag(linear: Callable[..., T], *values: Any) -> T:
    """Applies a real map that is linear in all of its arrays and `Track`s together.

    It returns one of those, or a tuple of them.
    """
    if not is_complex(*values):
        return linear(*values)
    return _join_parts(*(linear(*(_part(v, name) for v in values)) for name in ("real", "imag")))


def bilinear(product: Callable[[Array, Array], Array], a: Array, b: Array) -> Array:
    """Applies a real map that is linear in each of two arrays."""
    if not is_complex(a, b):
        return product(a, b)
    if not is_complex(a):
        return on_real_and_imag(lambda part: product(a, part), b)
    if not is_complex(b):
        return on_real_and_imag(lambda part: product(part, b), a)
    (rr, ri), (ir, ii) = ([product(u, v) for v in (b.real, b.imag)] for u in (a.real, a.imag))
    return complex_of(rr - ii, ri + ir)


def complex_if_any_is(x: Track, *others: Array | None) -> Track:
    """A caller's signal, made complex if any of the arrays that it will meet is."""
    dtype = complex_dtype(x.dtype)
    return x.with_data(plain.cast_argument(x.data, dtype)) if is_complex(*others) else x


def _part(value: Any, name: str) -> Any:
    if isinstance(value, Track):
        return value.with_data(getattr(value.data, name), zeroed=value.zeroed)
    return getattr(value, name)


def _join_parts(real: Any, imag: Any) -> Any:
    if isinstance(real, tuple):
        return tuple(map(_join_parts, real, imag))
    if isinstance(real, Track):
        return real.with_data(complex_of(real.data, imag.data), zeroed=real.zeroed)
    return complex_of(real, imag)
