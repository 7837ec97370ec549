"""`jaxdsp.signal` on NumPy arrays, with scipy's types; see `jaxdsp.host`."""

import functools as _functools
import typing as _typing

from jaxdsp import signal as _signal
from jaxdsp._boundary import hosting as _hosting
from jaxdsp._signal.scipy_names import from_scipy as _borrowed

_hosting.add_host_functions(globals(), _signal)
__all__ = sorted(_signal.__all__)


@_functools.cache
def __getattr__(name: str) -> _typing.Any:
    if name in ("CZT", "ShortTimeFFT", "ZoomFFT"):
        return _hosting.host_class(getattr(_signal, name), __name__)
    return _borrowed(__name__, name)


def __dir__() -> list[str]:
    return __all__
