"""NumPy in and out, through the same definitions and kernels, with no JAX backend.

Nothing is compiled, the GIL is released while a kernel runs, and all of it is safe in a process
forked from one that has used JAX. Each function has the arguments of its JAX namesake, takes arrays
or a `Padded`, and adds `threads=1`. float64 stays float64, and a `key` is a seed or a
`numpy.random.Generator`.

Example:
    >>> features = dsp.host.whisper(dsp.host.resample(np.zeros(44100, np.float32), 44100, 16000))
    >>> type(features), features.shape
    (<class 'numpy.ndarray'>, (80, 100))
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from jaxdsp import presets
from jaxdsp._core import checks
from jaxdsp._core.boundary import Placed
from jaxdsp._core.runtime import Runtime
from jaxdsp._filters import sosfilt as _sosfilt
from jaxdsp._resampling import resample as _resample
from jaxdsp._spectral import mel, stft

__all__ = ["kaldi_fbank", "melspectrogram", "resample", "sosfilt", "spectrogram", "whisper"]


def _hosted(fn: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(fn)
    place = list(signature.parameters).index("x")

    @functools.wraps(fn)
    def run(*args: Any, threads: int = 1, **kwargs: Any) -> Any:
        runtime = Runtime(checks.integer("threads", threads, 1, 1024))
        if "x" in kwargs:
            kwargs["x"] = Placed(kwargs["x"], runtime)
        return fn(*(Placed(v, runtime) if i == place else v for i, v in enumerate(args)), **kwargs)

    threads = inspect.Parameter(
        "threads", inspect.Parameter.KEYWORD_ONLY, default=1, annotation=int
    )
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), threads])  # type: ignore[attr-defined]
    run.__module__ = __name__  # So that it pickles by this name.
    run.__doc__ = (
        "On NumPy arrays; see `jaxdsp.host`. " + (fn.__doc__ or "").partition("Example:")[0]
    )
    return run


spectrogram = _hosted(stft.spectrogram)
melspectrogram = _hosted(mel.melspectrogram)
sosfilt = _hosted(_sosfilt.sosfilt)
resample = _hosted(_resample.resample)
whisper = _hosted(presets.whisper)
kaldi_fbank = _hosted(presets.kaldi_fbank)
