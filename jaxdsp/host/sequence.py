"""The functions of `jaxdsp.sequence` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import sequence as _sequence
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _sequence)
