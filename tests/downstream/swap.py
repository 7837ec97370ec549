"""A pytest plugin that puts `jaxdsp.signal`'s functions in place of scipy's, for all importers."""

import collections
import functools
import inspect
import sys

import scipy.signal

from jaxdsp import signal

# Given concrete arguments these call scipy's own, and would then call themselves.
DESIGNS = {"jaxdsp._signal.design", "jaxdsp._signal.responses"}
OURS = {
    name: fn
    for name in signal.__all__
    if inspect.isfunction(fn := getattr(signal, name))
    and fn.__module__.startswith("jaxdsp")
    and fn.__module__ not in DESIGNS
}
calls = collections.Counter()


def swapped(name):
    theirs = getattr(scipy.signal, name)

    @functools.wraps(theirs)
    def call(*args, **kwargs):
        # jaxdsp uses scipy's filters to design some of its own.
        if sys._getframe(1).f_globals["__name__"].startswith("jaxdsp"):
            return theirs(*args, **kwargs)
        calls[name] += 1
        return OURS[name](*args, **kwargs)

    return call


def install():
    """Call it before importing the library, which may take the names for itself."""
    for name in OURS:
        setattr(scipy.signal, name, swapped(name))


def pytest_configure():
    install()


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"calls of jaxdsp: {calls.total()}, of {sorted(calls)}")
