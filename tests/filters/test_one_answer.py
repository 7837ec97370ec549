"""Sweeps the classical designs, in every form that they can be given in, against exact results."""

import functools
import itertools
import warnings

import jax
import numpy as np
import pytest
import scipy.signal as ss
from exact import Spectrum, is_stable, recursion
from programs import WITH_CUDA, compiled_for
from support import error_db, noise, use_backend

import jaxdsp as dsp

RATE, SIZE = 48000, 4500
# In dB. The gradients in the coefficients go through a chain rule in float32.
LIMIT, COEFFICIENTS_LIMIT = -120, -90
X, WEIGHTS = noise(SIZE), noise(SIZE, seed=1)
RIPPLES = {"butter": (), "cheby1": (1,), "cheby2": (60,), "ellip": (1, 60), "bessel": ()}
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")

pytestmark = [pytest.mark.optimised, pytest.mark.cuda]
# Each order is several programs to compile.
orders = pytest.mark.parametrize(
    "order", [pytest.param(n, marks=() if n in (1, 12) else pytest.mark.slow) for n in range(1, 13)]
)


def designs(order, draws=1):
    """Every family and band type, at the extreme edges and at random ones."""
    rng = np.random.default_rng(order)
    for (family, ripples), band in itertools.product(RIPPLES.items(), BANDS):
        # Drawn evenly in the logarithm of the warped frequency, from 10 Hz to 10 Hz below Nyquist.
        warped = np.sort(np.exp(rng.uniform(-7.3, 7.3, (draws, 2)) * rng.uniform(0, 1, (draws, 1))))
        drawn = (RATE / np.pi * np.arctan(warped)).tolist()
        if band in BANDS[:2]:
            edges = [10, 23990, *(pair[rng.integers(2)] for pair in drawn)]
        else:
            edges = [[10, 23990], [10, 12], [9000, 9010], *drawn]
        for edge in edges:
            yield family, (order, *ripples, edge, band)


def by_scipy(design, output):
    with warnings.catch_warnings(action="ignore"):
        return getattr(ss, design[0])(*design[1], fs=RATE, output=output)


def by_jaxdsp(design):
    return getattr(dsp.design, design[0])(*design[1], fs=RATE)


def pulled_back(fn):
    """The output, and the gradients of its weighted sum in every argument."""

    def run(*args):
        y, vjp = jax.vjp(fn, *args)
        return y, *vjp(WEIGHTS)

    return run


def on_each_path(fn, arguments):
    """For each tuple of arguments, the results on every path."""
    results = []
    for path in WITH_CUDA:
        use_backend(path)
        results.append([jax.device_get(fn(*args)) for args in arguments])
    return zip(*results, strict=True)


def check(design, exact, results):
    """Each result is an output, and its gradients in the coefficients and in the signal."""
    expected = exact.filtered(X), exact.gradient(X, WEIGHTS), exact.filtered(WEIGHTS[::-1])[::-1]
    for result in results:
        errors = list(map(error_db, result, expected))
        assert np.less(errors, [LIMIT, COEFFICIENTS_LIMIT, LIMIT]).all(), (design, errors)
    return expected[1]


@orders
def test_concrete_sections(order):
    given = {str(d): (by_scipy(d, "sos"), by_jaxdsp(d)) for d in designs(order)}
    results = on_each_path(lambda *forms: [dsp.sosfilt(form, X) for form in forms], given.values())
    for (design, (sos, _)), outputs in zip(given.items(), results, strict=True):
        expected = Spectrum(sos, SIZE).filtered(X)
        assert all(error_db(y, expected) < LIMIT for y in jax.tree.leaves(outputs)), design


@orders
def test_concrete_sections_under_jit(order):
    # The filter is part of the program, so each one compiles.
    for design in list(designs(order))[order::17]:
        sos = by_scipy(design, "sos")
        exact, fn = Spectrum(sos, SIZE), pulled_back(functools.partial(dsp.sosfilt, sos))
        for path in WITH_CUDA:
            y, dx = compiled_for(path, fn, X)(X)
            assert error_db(y, exact.filtered(X)) < LIMIT, design
            assert error_db(dx, exact.filtered(WEIGHTS[::-1])[::-1]) < LIMIT, design


@orders
@pytest.mark.filterwarnings("ignore:a .* too sensitive")
def test_concrete_transfer_functions(order):
    filters = {str(design): by_scipy(design, "ba") for design in designs(order, draws=2)}
    given = {design: (b, a, X) for design, (b, a) in filters.items() if is_stable(a)}
    assert len(given) >= 10
    for design, outputs in zip(given, on_each_path(dsp.lfilter, given.values()), strict=True):
        expected = recursion(*given[design])
        assert all(error_db(y, expected) < LIMIT for y in outputs), design


@orders
def test_traced_sections(order):
    given = {str(d): (np.float32(by_jaxdsp(d).analog), X) for d in designs(order)}
    run = jax.jit(pulled_back(lambda analog, x: dsp.sosfilt(dsp.Sections(analog), x)))
    for design, results in zip(given, on_each_path(run, given.values()), strict=True):
        analog = given[design][0]
        expected = check(design, Spectrum(analog, SIZE, analog=True), results)
        # Coefficients span many decades, and the slopes in the smallest would hide the others.
        for _, slopes, _ in results:
            assert error_db(slopes * analog, expected * analog) < -75, design


@orders
def test_traced_scipy_sections(order):
    filters = {str(design): np.float32(by_scipy(design, "sos")) for design in designs(order)}
    # scipy keeps the gain in the first section, where float32 may have lost it.
    given = {
        design: (sos, X)
        for design, sos in filters.items()
        if all(map(is_stable, sos[:, 3:])) and abs(sos[0, 0]) > 1e-25
    }
    assert len(given) >= 40
    run = jax.jit(pulled_back(dsp.sosfilt))
    for design, results in zip(given, on_each_path(run, given.values()), strict=True):
        check(design, Spectrum(given[design][0], SIZE), results)


@orders
def test_traced_transfer_functions(order):
    filters = {str(design): np.float32(by_scipy(design, "ba")) for design in designs(order, 2)}
    given = {design: (ba.ravel(), X) for design, ba in filters.items() if is_stable(ba[1])}
    assert len(given) >= 5
    run = jax.jit(pulled_back(lambda ba, x: dsp.lfilter(*ba.reshape(2, -1), x)))
    for design, results in zip(given, on_each_path(run, given.values()), strict=True):
        check(
            design, Spectrum([given[design][0]], SIZE), [(y, g[None], dx) for y, g, dx in results]
        )
