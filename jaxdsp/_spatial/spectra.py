"""The STFT of an array, as an argument."""

from jaxdsp._boundary import Signal, Track, as_track
from jaxdsp._core import checks
from jaxdsp._core.dtypes import complex_dtype
from jaxdsp._runtime import plain

MAX_MICS = 1024


def as_spectra(X: Signal) -> Track:
    """Checks `(..., mics, bins, frames)`, and makes it complex."""
    track = as_track(X, "X", rank=3, layout="mics, bins, frames", complex_ok=True, precise=True)
    checks.integer("the number of microphones in X", track.data.shape[-3], 1, MAX_MICS)
    return track.with_data(plain.cast_argument(track.data, complex_dtype(track.dtype)))
