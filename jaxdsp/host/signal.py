"""`jaxdsp.signal` on NumPy arrays, with scipy's types; see `jaxdsp.host`."""

import functools as _functools
import typing as _typing

from jaxdsp import signal as _signal
from jaxdsp._core import hosting as _hosting
from jaxdsp._signal.borrowed import borrowed as _borrowed

_hosting.namesakes(globals(), _signal)
__all__ = sorted(_signal.__all__)


@_functools.cache
def __getattr__(name: str) -> _typing.Any:
    if name == "ShortTimeFFT":
        return _hosting.hosted_class(_signal.ShortTimeFFT, __name__)
    return _borrowed(__name__, name)


def __dir__() -> list[str]:
    return __all__
