"""The losses of `jaxdsp.losses` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import losses as _losses
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _losses)
