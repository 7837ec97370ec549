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

from jaxdsp import presets
from jaxdsp._core.hosting import hosted
from jaxdsp._filters import sosfilt as _sosfilt
from jaxdsp._resampling import resample as _resample
from jaxdsp._spectral import mel, stft

__all__ = ["kaldi_fbank", "melspectrogram", "resample", "sosfilt", "spectrogram", "whisper"]

spectrogram = hosted(stft.spectrogram)
melspectrogram = hosted(mel.melspectrogram)
sosfilt = hosted(_sosfilt.sosfilt)
resample = hosted(_resample.resample)
whisper = hosted(presets.whisper)
kaldi_fbank = hosted(presets.kaldi_fbank)
