"""Chunk-by-chunk processing, for live audio and for signals too long to hold.

A `Stream` is three pure functions and a pytree of state, so it works under `jit`, `scan`, `vmap`
and `grad`. However the input is cut, the outputs joined equal the offline function's result.
`jaxdsp.host.stream` has the same streams on NumPy, which are quicker for live audio on a CPU.
"""

from jaxdsp._streaming.compiled import chain, run
from jaxdsp._streaming.effects import compressor, limiter, map
from jaxdsp._streaming.filters import convolve, sosfilt
from jaxdsp._streaming.protocol import Stream
from jaxdsp._streaming.resampling import resample
from jaxdsp._streaming.spectra import istft, melspectrogram, pcen, stft

__all__ = [
    "Stream",
    "chain",
    "compressor",
    "convolve",
    "istft",
    "limiter",
    "map",
    "melspectrogram",
    "pcen",
    "resample",
    "run",
    "sosfilt",
    "stft",
]
