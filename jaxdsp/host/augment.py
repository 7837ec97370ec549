"""The augmentations of `jaxdsp.augment` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import augment as _augment
from jaxdsp._boundary.hosting import add_host_functions as _add_host_functions

__all__ = _add_host_functions(globals(), _augment)
