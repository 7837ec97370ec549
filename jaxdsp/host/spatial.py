"""The functions of `jaxdsp.spatial` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import spatial as _spatial
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _spatial)
