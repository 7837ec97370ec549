"""Imports and properties that wait for their first use, and that a fork may come in the middle of.

A child that is forked while another thread holds a lock inherits it, and nothing will release it.
"""

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any

import numpy.fft  # noqa: F401 (NumPy would import it on first use.)

_IMPORTING = threading.RLock()
os.register_at_fork(
    before=_IMPORTING.acquire, after_in_parent=_IMPORTING.release, after_in_child=_IMPORTING.release
)


def lazy_import(name: str) -> Any:
    """Imports a module. A fork waits until that is done."""
    with _IMPORTING:
        return importlib.import_module(name)


def optional_import(name: str, user: str, package: str) -> Any:
    """Imports a module of an extra, or says who needs it and how to install it."""
    try:
        return lazy_import(name)
    except ModuleNotFoundError as error:
        if not name.startswith(error.name or "?"):
            raise
        raise ImportError(f"{user} needs {name}; run `pip install {package}`") from None


class cached_property:
    """`functools.cached_property`, without the lock that it holds in Python 3.11."""

    def __init__(self, method: Callable[[Any], Any]) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __get__(self, instance: Any, _: type) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self._method.__name__, self._method(instance))


class _LazyScipy:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, module := lazy_import(f"scipy.{name}"))
        return module


# Use this in place of `import scipy`. Its modules take a second to import.
scipy: Any = _LazyScipy()
