"""Every array function on NumPy, through the same definitions and kernels, with no JAX backend.

Nothing is compiled, the GIL is released while a kernel runs, and all of it is safe in a process
forked from one that has used JAX. Top-level functions and presets are flat, as in `host.mfcc` and
`host.whisper`; the other modules keep their names, as in `host.signal.welch`.

Each function has the arguments of its JAX namesake. One that takes a signal, an array or a
`Padded`, adds `threads=1`. float64 stays float64, and a `key` is a seed or a
`numpy.random.Generator`, which draws other numbers than a JAX key does.

Example:
    >>> features = dsp.host.whisper(dsp.host.resample(np.zeros(44100, np.float32), 44100, 16000))
    >>> type(features), features.shape
    (<class 'numpy.ndarray'>, (80, 100))
"""

import jaxdsp as _jaxdsp
from jaxdsp import design
from jaxdsp import presets as _presets
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions
from jaxdsp.host import (
    augment,
    fft,
    losses,
    metrics,
    room,
    sequence,
    signal,
    spatial,
    stream,
    synth,
    wavelets,
)

__all__ = [
    "augment",
    "design",
    "fft",
    "losses",
    "metrics",
    "room",
    "sequence",
    "signal",
    "spatial",
    "stream",
    "synth",
    "wavelets",
]
# These are about compiling, which `host` never does.
_JAX_ONLY = "batches", "bucketed", "build_info", "count_compilations", "pad_to_bucket"
__all__ += _add_host_functions(globals(), _jaxdsp, _presets, skip=_JAX_ONLY)
