"""The functions of `jaxdsp.room` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import room as _room
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _room)
