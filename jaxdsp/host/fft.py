"""The transforms of `jaxdsp.fft` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import fft as _fft
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _fft)
