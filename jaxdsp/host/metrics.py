"""The scores of `jaxdsp.metrics` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import metrics as _metrics
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _metrics)
