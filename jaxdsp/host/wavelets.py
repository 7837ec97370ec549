"""The functions of `jaxdsp.wavelets` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import wavelets as _wavelets
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _wavelets)
