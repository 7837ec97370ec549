"""The discrete wavelet transform, and its inverse (Mallat, 1989)."""

import functools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from jaxdsp._boundary import (
    Kind,
    Track,
    as_track,
    as_tracks,
    check_time_is_last,
    replayable,
    run,
)
from jaxdsp._boundary.parts import on_real_and_imag
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, Count, cast, real_dtype
from jaxdsp._core.products import add_all
from jaxdsp._core.slicing import take_time
from jaxdsp._framing.extension import Continuation, extrapolate, positions_outside, values_outside
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._ops.halves.op import halve
from jaxdsp._wavelets.catalogue import named_wavelet

Extension = Literal[
    "symmetric",
    "reflect",
    "zero",
    "constant",
    "smooth",
    "periodic",
    "periodization",
    "antisymmetric",
    "antireflect",
]
_CONTINUATIONS: dict[str, Continuation] = {"constant": "edge", "periodic": "wrap"}
_MOST_TAPS, _MOST_LEVELS = 1024, 32


@replayable
def wavedec(
    x: Kind | ArrayLike, wavelet: Any, *, mode: Extension = "symmetric", level: int | None = None
) -> list[Kind]:
    """Splits a signal into octaves, with the values of `pywt.wavedec`.

    Args:
        x: Shape `(..., samples)`.
        wavelet: A name such as "db4", or a `pywt.Wavelet`; or its `filter_bank`, `(4, taps)` with
            an even number of taps, which may be traced and needs no PyWavelets.
        mode: How each level is extended, in PyWavelets' words: "symmetric", "reflect", "zero",
            "constant", "smooth", "periodic", "antisymmetric" or "antireflect"; or "periodization",
            which gives just half as many coefficients as samples.
        level: How often to halve. By default, as often as leaves a coefficient that the ends do not
            reach. A `Padded` needs it.

    Returns:
        A list of the last approximation and then the details, from the coarsest to the finest. `n`
        samples give `(n + taps - 1) // 2` at the next level.

    See Also:
        `waverec` inverts it.

    References:
        S. Mallat, "A theory for multiresolution signal decomposition", 1989.

    Example:
        >>> [c.round().tolist() for c in dsp.wavelets.wavedec(jnp.array([1.0, 1, 4, 4]), "haar")]
        [[5.0], [-3.0], [0.0, 0.0]]
    """
    track = as_track(x, complex_ok=True, precise=True)
    check_time_is_last(track)
    bank = _checked_bank(wavelet, track)
    if level is None and track.is_padded:
        raise ValueError("level must be given for a Padded, got None")
    most = max((track.size // (bank.shape[-1] - 1)).bit_length() - 1, 0)
    levels = most if level is None else checks.integer("level", level, 0, _MOST_LEVELS)
    return list(
        run(_wavedec, track, bank, mode=checks.choice("mode", mode, Extension), levels=levels)
    )


def waverec(
    coeffs: Sequence[Kind] | Sequence[ArrayLike | None],
    wavelet: Any,
    *,
    mode: Extension = "symmetric",
) -> Kind:
    """Puts the octaves of `wavedec` together again, with the values of `pywt.waverec`.

    Args:
        coeffs: The list that `wavedec` gives. A detail may be None, for zeros.
        wavelet: The wavelet that it was given.
        mode: Its mode. Only "periodization" differs from the others here.

    Returns:
        Shape `(..., samples)`. A signal of odd length comes back with one more sample.

    See Also:
        `wavedec`.

    Example:
        >>> x = jnp.sin(jnp.arange(100.0))
        >>> y = dsp.wavelets.waverec(dsp.wavelets.wavedec(x, "db4"), "db4")
        >>> bool(abs(y - x).max() < 1e-5)
        True
    """
    first, details = as_tracks(coeffs, "coeffs", complex_ok=True, precise=True)
    bank = _checked_bank(wavelet, first)
    wraps = checks.choice("mode", mode, Extension) == "periodization"
    *batch, size = first.data.shape
    for i, detail in enumerate(details, 1):
        if detail is not None and (
            detail.data.shape not in ((*batch, size), (*batch, size - 1))
            or detail.is_padded != first.is_padded
        ):
            raise ValueError(
                f"coeffs[{i}] must have shape {(*batch, size)} or one step fewer, and be a Padded "
                f"only if coeffs[0] is; got {detail.data.shape}. Pass the wavelet and the mode "
                "that wavedec was given"
            )
        size = _doubled(size if detail is None else detail.size, bank.shape[-1], wraps)
    checks.integer("the result's length", size, 0)
    return run(_waverec, first, tuple(details), bank, wraps=wraps)


def _checked_bank(wavelet: Any, x: Track) -> Array:
    """The low-pass and the high-pass for analysis, and then those for synthesis."""
    given = (
        _named_bank(wavelet)
        if isinstance(wavelet, str)
        else getattr(wavelet, "filter_bank", wavelet)
    )
    bank = checks.coefficients("wavelet", given)
    if bank.ndim != 2 or len(bank) != 4 or bank.shape[1] not in range(2, _MOST_TAPS + 1, 2):
        raise ValueError(
            "wavelet must be a name, a pywt.Wavelet, or 4 filters of one even length up to "
            f"{_MOST_TAPS}; got shape {bank.shape}"
        )
    return cast(bank, real_dtype(x.dtype))


@functools.lru_cache(maxsize=32)
def _named_bank(name: str) -> np.ndarray:
    return np.array(named_wavelet(name, "discrete").filter_bank)


def _halved(size: Count, taps: int, wraps: bool) -> Count:
    return (size + (1 if wraps else taps - 1)) // 2 * (size > 0)


def _doubled(size: Count, taps: int, wraps: bool) -> Count:
    doubled = 2 * size - (0 if wraps else taps - 2)
    return doubled * (doubled > 0)


def _split(x: Track, filters: Array, mode: Extension) -> tuple[Track, ...]:
    """One level's approximation and detail."""
    xp, taps, wraps = x.xp, filters.shape[-1], mode == "periodization"
    before = taps // 2 - 1 if wraps else taps - 2
    outside = positions_outside(x, before, before + 1)
    if wraps:  # An odd length is first made even, by repeating the last sample.
        lengths = x.row_lengths[..., None]
        ends = take_time(
            x.data, xp.minimum(outside % xp.maximum(lengths + lengths % 2, 1), lengths - 1)
        )
    elif mode == "zero":
        ends = xp.zeros(outside.shape[-1], x.dtype)
    else:
        ends = values_outside(x, outside, _CONTINUATIONS.get(mode, mode), 0)  # type: ignore[arg-type]
    both = halve(x, ends, filters, before, _halved(x.size, taps, wraps))
    return tuple(x.with_data(y, _halved(x.lengths, taps, wraps)) for y in both)


def _wavedec(x: Track, bank: Array, *, mode: Extension, levels: int) -> tuple[Track, ...]:
    split, details = functools.partial(_split, filters=bank[:2, ::-1], mode=mode), []
    for _ in range(levels):
        x, detail = on_real_and_imag(split, x)
        details.append(detail)
    return x, *details[::-1]


def _merge(low: Track, high: Track | None, filters: Array, wraps: bool) -> Track:
    """The level above. Half of each filter's taps give its even samples, and half its odd ones."""
    like, taps = low if high is None else high, filters.shape[-1]
    low = like.with_data(low.data[..., : like.size])
    size, spare = _doubled(like.size, taps, wraps), taps // 2 * wraps
    parts = [
        extrapolate(v, spare, spare, "wrap").data if wraps else v.fill_padding()
        for v in (low, high)
        if v is not None
    ]

    def every_second(first_tap: int) -> Array:
        start, own = spare + first_tap // 2, filters[:, first_tap % 2 :: 2]
        return add_all(
            convolve(v, own[i], start, size // 2, low.runtime) for i, v in enumerate(parts)
        )

    offset = taps // 2 - 1 if wraps else taps - 2
    y = low.xp.stack([every_second(offset), every_second(offset + 1)], -1)
    return like.with_data(y.reshape(*y.shape[:-2], size), _doubled(like.lengths, taps, wraps))


def _waverec(x: Track, details: tuple[Track | None, ...], bank: Array, *, wraps: bool) -> Track:
    for detail in details:
        x = _merge(x, detail, bank[2:], wraps)
    return x
