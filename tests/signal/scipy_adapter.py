"""A pytest plugin that points scipy's own installed tests at `jaxdsp.signal`.

By default it passes arguments and results on untouched. With `--under-jit` it makes the signals
arguments of a jitted function, and the results NumPy arrays. Errors and warnings must be of scipy's
types, but not in its words. A test that calls none of our functions is reported as skipped.
"""

import functools
import inspect
import itertools
import os
import sys
import types

import jax
import numpy as np
import pytest
import scipy.signal

import jaxdsp as dsp
from jaxdsp import signal

# Given concrete arguments these are scipy's own, so its tests would say nothing of them.
DESIGNS = {"jaxdsp._signal.design", "jaxdsp._signal.responses"}
SIGNALS = {"x", "y", "z", "u", "in1", "in2", "data", "volume", "S", "Zxx"}
SIGNALS |= {"im", "input", "signal", "cj", "events", "U"}
# Some tests make thousands of calls. The later ones get JAX's arrays, but are not compiled.
MOST_COMPILED = 4
calls, finished, options = [], itertools.count(1), types.SimpleNamespace(under_jit=False)


def pytest_addoption(parser):
    parser.addoption("--under-jit", action="store_true")


def adapted(fn):
    @functools.wraps(fn)
    def call(*args, **kwargs):
        calls.append(fn)
        traces = options.under_jit and fn.__name__ != "__init__"
        return on_jax_arrays(fn, args, kwargs) if traces else fn(*args, **kwargs)

    return call


def is_for_jax(value):
    """Whether JAX has the type of this array or list."""
    try:
        array = np.asarray(value)
    except ValueError:
        return False
    return array.dtype.char in "?bBhHiIlLqQefdFD" and array.dtype.isnative


def on_jax_arrays(fn, args, kwargs):
    given = inspect.signature(fn).bind(*args, **kwargs).arguments
    # By identity, since `csd(x, x)` is real.
    traced = {name: id(v) for name, v in given.items() if name in SIGNALS and is_for_jax(v)}
    arrays = {key: np.asarray(given[name]) for name, key in traced.items()}
    compiled = len(calls) <= MOST_COMPILED
    if compiled and fn is signal.find_peaks and np.ndim(given["x"]) == 1:
        given["size"] = len(given["x"])
    if compiled and fn.__name__.startswith("argrel"):
        given["size"] = np.size(given["data"])

    def run(arrays):
        return fn(**given | {name: arrays[key] for name, key in traced.items()})

    results = (jax.jit(run) if compiled else run)(jax.device_put(arrays))
    return jax.tree.map(
        lambda y: y.unpad()[0] if isinstance(y, dsp.Padded) else np.array(y)[()],
        results,
        is_leaf=lambda y: isinstance(y, dsp.Padded),
    )


@pytest.fixture(autouse=True)
def _bounded_caches():
    # Thousands of live executables would run the process out of memory mappings.
    yield
    if options.under_jit and next(finished) % 100 == 0:
        jax.clear_caches()


def replacements():
    ours = {name: getattr(signal, name) for name in {*signal.__all__} & {*scipy.signal.__all__}}
    found = {
        name: adapted(fn)
        for name, fn in ours.items()
        if isinstance(fn, types.FunctionType)
        and fn.__module__.startswith("jaxdsp")
        and fn.__module__ not in DESIGNS
    }
    classes = {name: ours[name] for name in ("CZT", "ShortTimeFFT", "ZoomFFT")}
    return found | {name: type(name, (cls,), adapted_methods(cls)) for name, cls in classes.items()}


def adapted_methods(cls):
    if issubclass(cls, signal.CZT):
        return {"__init__": adapted(cls.__init__), "__call__": adapted(cls.__call__)}
    return {name: adapted(fn) for name, fn in vars(cls).items() if name[0] != "_"}


def in_any_words(expectation):
    return lambda *args, match=None, **kwargs: expectation(*args, **kwargs)


def pytest_configure(config):
    options.under_jit = config.getoption("under_jit")
    jax.config.update("jax_enable_x64", options.under_jit)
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
