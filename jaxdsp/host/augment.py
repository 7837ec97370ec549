"""The augmentations of `jaxdsp.augment` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import augment as _augment
from jaxdsp._core.hosting import namesakes as _namesakes

__all__ = _namesakes(globals(), _augment)
