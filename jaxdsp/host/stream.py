"""The streams of `jaxdsp.stream` on NumPy, for live audio; see `jaxdsp.host`.

Nothing is compiled, so every chunk may have another size. An output is a `Padded` with no padding:
its `data` is just what is ready. `map` takes a function of NumPy arrays.

Example:
    >>> s = dsp.host.stream.stft(400, 160)
    >>> state, frames = s.step(s.init(), np.ones(1000))
    >>> frames.data.shape, s.flush(state).data.shape
    ((201, 6), (201, 1))
"""

from jaxdsp import stream as _stream
from jaxdsp._streaming.hosted import chain as chain
from jaxdsp._streaming.hosted import on_numpy as _on_numpy
from jaxdsp._streaming.hosted import run as run
from jaxdsp._streaming.protocol import Stream as Stream

__all__ = [*_stream.__all__]

compressor = _on_numpy(_stream.compressor, __name__)
convolve = _on_numpy(_stream.convolve, __name__)
istft = _on_numpy(_stream.istft, __name__)
limiter = _on_numpy(_stream.limiter, __name__)
map = _on_numpy(_stream.map, __name__)
melspectrogram = _on_numpy(_stream.melspectrogram, __name__)
pcen = _on_numpy(_stream.pcen, __name__)
resample = _on_numpy(_stream.resample, __name__)
sosfilt = _on_numpy(_stream.sosfilt, __name__)
stft = _on_numpy(_stream.stft, __name__)
