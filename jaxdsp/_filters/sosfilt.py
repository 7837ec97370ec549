"""Filtering by second-order sections."""

from typing import Any, overload

import jax

from jaxdsp._core import checks
from jaxdsp._core.boundary import as_operand, as_track, run
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.padded import Kind
from jaxdsp._core.track import Track
from jaxdsp._design.sections import Sections
from jaxdsp._filters.realisation import Realisation, realised
from jaxdsp._kernels.cascade import cascade


@overload
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: None = None) -> Kind: ...
@overload
def sosfilt(
    sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike
) -> tuple[Kind, jax.Array]: ...
def sosfilt(sos: Sections | ArrayLike, x: Kind | ArrayLike, *, zi: ArrayLike | None = None) -> Any:
    """Filters by a cascade of second-order sections, as `scipy.signal.sosfilt` does.

    Pass scipy's float64 `sos` as it is, not as an argument of a jitted function: that would round
    it to float32 first, which spoils low cutoffs. `Sections` are safe either way.

    Args:
        sos: `Sections`, or shape `(..., sections, 6)`. Leading axes broadcast with those of `x`,
            which gives a filter for each example, or a filter bank.
        x: Shape `(..., samples)`.
        zi: The initial state in scipy's layout, `(sections, ..., 2)`. By default zero.

    Returns:
        The filtered signal, `(..., samples)`. With `zi`, also the state after each row's last
        valid sample.

    Example:
        >>> dsp.sosfilt([[1, 0, 0, 1, -0.5, 0]], jnp.ones(4))
        Array([1.   , 1.5  , 1.75 , 1.875], dtype=float32)
    """
    track = as_track(x)
    filter_ = realised(sos, track, in_order=zi is not None)
    if zi is None:
        return run(filtered, track, filter_)
    state = as_operand("zi", zi, track, rank=0)
    batch = checks.broadcast(sos=filter_.batch, x=track.data.shape[:-1])
    if state.shape != (expected := (filter_.sections, *batch, 2)):
        raise ValueError(f"zi must have shape {expected}, got {state.shape}")
    return run(_from_state, track, filter_, state)


def filtered(x: Track, filter_: Realisation) -> Track:
    """Runs the cascade kernel from rest."""
    return cascade(x, filter_.rest(), filter_.systems)[0]


def filtered_from(x: Track, filter_: Realisation, z: Array) -> tuple[Track, Array]:
    """Runs it with scipy's states, arranged as `(..., sections, 2)`."""
    y, final = cascade(x, filter_.from_scipy(z), filter_.systems)
    # The round trip through the kernel's form would round a state that nothing has touched.
    empty = (x.row_lengths == 0)[..., None, None]
    return y, x.xp.where(empty, z, filter_.to_scipy(final))


def _from_state(x: Track, filter_: Realisation, zi: Array) -> tuple[Track, Array]:
    y, final = filtered_from(x, filter_, x.xp.moveaxis(zi, 0, -2))
    return y, x.xp.moveaxis(final, -2, 0)
