"""Filtering by second-order sections."""

from typing import Any

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, cast
from jaxdsp._core.runtime import compiled, xp
from jaxdsp._core.track import Signal, Track
from jaxdsp._filters.realisation import Realisation, realise
from jaxdsp._filters.sections import Sections
from jaxdsp._kernels.cascade import cascade


def sosfilt(sos: Sections | Any, x: Signal, *, zi: Any = None) -> Any:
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
    track = Track.of(x)
    filter_ = realised(sos, track, in_order=zi is not None)
    if zi is None:
        return _from_rest(filter_, track)
    state = Track.of(zi, "zi", rank=0).data
    batch = checks.broadcast(sos=filter_.batch, x=track.data.shape[:-1])
    if state.shape != (expected := (filter_.sections, *batch, 2)):
        raise ValueError(f"zi must have shape {expected}, got {state.shape}")
    return _from_state(filter_, track, cast(state, track.dtype))


def realised(sos: Any, x: Track, name: str = "sos", *, in_order: bool = False) -> Realisation:
    """Realises sections whose leading axes must broadcast with those of `x`."""
    filter_ = realise(sos, x.data, in_order=in_order)
    if filter_.batch:
        checks.broadcast(**{name: filter_.batch}, x=x.data.shape[:-1])
    return filter_


def run_sections(
    filter_: Realisation, x: Track, state: Array | None = None, backwards: bool = False
) -> tuple[Track, Array]:
    """Runs the cascade kernel. States are in its own form, `(..., sections, 2)`."""
    state = filter_.rest() if state is None else state
    lengths = None if x.stated is None else x.per_row(x.lengths)
    y, final = cascade(x.data, state, filter_.systems, lengths, backwards)
    return x.broadcast_with(y), final


def run_with_scipy_state(filter_: Realisation, x: Track, z: Array) -> tuple[Track, Array]:
    """Runs the cascade kernel with scipy's states, arranged as `(..., sections, 2)`."""
    y, final = run_sections(filter_, x, filter_.from_scipy(z))
    # The round trip through the kernel's form would round a state that nothing has touched.
    empty = (x.per_row(x.lengths) == 0)[..., None, None]
    return y, xp.where(empty, z, filter_.to_scipy(final))


@compiled()
def _from_rest(filter_: Realisation, x: Track) -> Signal:
    return run_sections(filter_, x)[0].signal()


@compiled()
def _from_state(filter_: Realisation, x: Track, zi: Array) -> tuple[Signal, Array]:
    y, final = run_with_scipy_state(filter_, x, xp.moveaxis(zi, 0, -2))
    return y.signal(), xp.moveaxis(final, -2, 0)
