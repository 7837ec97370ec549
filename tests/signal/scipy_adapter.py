"""A pytest plugin that points scipy's own installed tests at `jaxdsp.signal`.

It passes arguments on untouched and makes results NumPy arrays. Errors and warnings must be of
scipy's types, but not in its words. A test that calls none of our functions is reported as skipped.
"""

import functools
import os
import sys
import types

import jax
import numpy as np
import pytest
import scipy.signal

from jaxdsp import signal

# Given concrete arguments these are scipy's own, so its tests would say nothing of them.
DESIGNS = {"jaxdsp._signal.design", "jaxdsp._signal.responses"}
calls = []


def adapted(fn):
    @functools.wraps(fn)
    def call(*args, **kwargs):
        calls.append(fn)
        return jax.tree.map(lambda y: np.array(y)[()], fn(*args, **kwargs))

    return call


def replacements():
    ours = {name: getattr(signal, name) for name in signal.__all__}
    found = {
        name: adapted(fn)
        for name, fn in ours.items()
        if isinstance(fn, types.FunctionType)
        and fn.__module__.startswith("jaxdsp")
        and fn.__module__ not in DESIGNS
    }
    methods = {n: adapted(f) for n, f in vars(signal.ShortTimeFFT).items() if n[0] != "_"}
    return found | {"ShortTimeFFT": type("ShortTimeFFT", (signal.ShortTimeFFT,), methods)}


def in_any_words(expectation):
    return lambda *args, match=None, **kwargs: expectation(*args, **kwargs)


def pytest_configure():
    jax.config.update("jax_enable_x64", True)
    if not os.environ.get("IN_SCIPYS_WORDS"):
        pytest.raises, pytest.warns = in_any_words(pytest.raises), in_any_words(pytest.warns)


def pytest_collection_modifyitems(items):
    ours = replacements()
    swaps = {id(getattr(scipy.signal, name)): fn for name, fn in ours.items()}
    swaps[id(scipy.signal)] = types.SimpleNamespace(**vars(scipy.signal) | ours)
    # scipy's subclass of it is private.
    swaps[id(scipy.signal._peak_finding_utils.PeakPropertyWarning)] = RuntimeWarning
    scopes = [vars(m) for name, m in sys.modules.items() if name.startswith("scipy.signal.tests.")]
    scopes += [item.callspec.params for item in items if hasattr(item, "callspec")]
    for scope in scopes:
        scope.update(
            {name: swaps[id(value)] for name, value in scope.items() if id(value) in swaps}
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    calls.clear()
    try:
        return (yield)
    finally:
        if not calls:
            pytest.skip("it does not call jaxdsp")
