"""The losses of `jaxdsp.losses` on NumPy arrays; see `jaxdsp.host`."""

from jaxdsp import losses as _losses
from jaxdsp._core.hosting import namesakes as _namesakes

__all__ = _namesakes(globals(), _losses)
