"""The functions of `jaxdsp.synth` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import synth as _synth
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _synth)
