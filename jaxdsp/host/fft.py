"""The transforms of `jaxdsp.fft` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import fft as _fft
from jaxdsp._core.hosting import namesakes as _namesakes

__all__ = _namesakes(globals(), _fft)
