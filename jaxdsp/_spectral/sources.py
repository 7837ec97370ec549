"""Features start from audio, or from a spectrogram that the caller already has."""

from collections.abc import Callable
from typing import Any

import jax

from jaxdsp._boundary import Signal, Track, as_track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._framing.blocks import block_size, map_blocks, slice_time
from jaxdsp._framing.framing import MAX_FFT, Framing
from jaxdsp._ops.stft.op import transform_frames
from jaxdsp._ops.stft.transform import FrameTransform
from jaxdsp._spectral.stft import StftOptions, checked_spectrogram, stft


def audio_or_features(
    x: Signal | None, other: Signal | None, name: str = "S", rank: int = 2, **allowed: Any
) -> Track:
    """`as_track` of whichever one is given."""
    if (x is None) == (other is None):
        raise TypeError(
            f"x must be given, or else {name}; got {'neither' if x is None else 'both'}"
        )
    if x is not None:
        return as_track(x, **allowed)
    assert other is not None
    track = as_track(other, name, rank=rank, **allowed)
    if rank == 2 and track.data.shape[-2] == 0:
        raise ValueError(f"{name} must have a bin or more, got shape {track.data.shape}")
    return track


def n_fft_of(S: Track, n_fft: int) -> int:
    """The length of the transform behind `S`: `n_fft` if it gives that many bins, or else even."""
    bins = checks.integer("the number of bins in S", S.data.shape[-2], 2, MAX_FFT // 2 + 1)
    return n_fft if checks.integer("n_fft", n_fft) // 2 + 1 == bins else 2 * (bins - 1)


def checked_source(
    x: Signal | None,
    S: Signal | None,
    n_fft: int,
    hop_length: int,
    power: float,
    options: StftOptions,
    symbolic_ok: bool = True,
) -> tuple[Track, FrameTransform | None, int]:
    """The arguments of `source_spectra`, and the transform's length."""
    track = audio_or_features(x, S, symbolic_ok=symbolic_ok)
    if S is not None:
        checks.options(stft, options)
        return track, None, int(n_fft_of(track, n_fft))
    transform = checked_spectrogram(track, n_fft, hop_length, power, options)
    return track, transform, transform.framing.size


def source_spectra(x: Track, transform: FrameTransform | None) -> Track:
    """The spectrogram, with zero padding. Without a transform, that is what `x` holds."""
    if transform is None:
        return x.with_data(x.fill_padding(), zeroed=True)
    return transform_frames(x, transform)


def _count_and_block(x: Track, transform: FrameTransform | None) -> tuple[int, int]:
    """The number of frames, and how many to take at once."""
    count = transform.framing.count(x.size) if transform else x.size
    width = transform.framing.size if transform else x.data.shape[-2]
    return count, block_size(x.runtime, (*x.data.shape[: -1 if transform else -2], count), width)


def transform_if_short(
    x: Track, transform: FrameTransform | None
) -> tuple[Track, FrameTransform | None]:
    """The same source for several uses: transformed once, unless that would take much memory."""
    count, size = _count_and_block(x, transform)
    return (source_spectra(x, transform), None) if size == count else (x, transform)


def describe_frames(
    x: Track, transform: FrameTransform | None, describe: Callable[[Array], Any]
) -> Any:
    """Applies a function of `(..., bins, frames)` to the spectrogram, a block at a time.

    The function treats each frame alone, and the arrays that it returns become `Track`s.
    """
    count, size = _count_and_block(x, transform)
    if size == count:
        found = describe(source_spectra(x, transform).data)
    elif transform is None:
        S = x.fill_padding()
        found = map_blocks(x.runtime, lambda *run: describe(slice_time(S, *run)), count, size)
    else:
        bare = transform.with_framing(Framing(transform.framing.size, transform.framing.hop))
        found = transform.framing.map_blocks(
            x, lambda run, *_: describe(transform_frames(x.unpadded_like(run), bare).data)
        )
    lengths = transform.framing.count(x.lengths) if transform else x.lengths
    return jax.tree.map(lambda values: x.with_data(values, lengths), found)
