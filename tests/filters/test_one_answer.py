"""Sweeps the classical designs, in every form that they can be given in, against exact results."""

import itertools
import warnings

import jax
import numpy as np
import pytest
import scipy.signal as ss
from exact import Spectrum, is_stable, recursion
from support import error_db, noise

import jaxdsp as dsp

RATE, SIZE, LIMIT = 48000, 4500, -90
X, WEIGHTS = noise(SIZE), noise(SIZE, seed=1)
RIPPLES = {"butter": (), "cheby1": (1,), "cheby2": (60,), "ellip": (1, 60), "bessel": ()}
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")

pytestmark = pytest.mark.optimised
# Each order is several programs to compile.
orders = pytest.mark.parametrize(
    "order", [pytest.param(n, marks=() if n in (3, 12) else pytest.mark.slow) for n in range(1, 13)]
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


@orders
def test_concrete_sections(order, path):
    for number, design in enumerate(designs(order)):
        sos, sections = by_scipy(design, "sos"), by_jaxdsp(design)
        exact = Spectrum(sos, SIZE)
        expected = exact.filtered(X)
        for given in (sos, sections):
            assert error_db(dsp.sosfilt(given, X), expected) < LIMIT, design
        # Under jit a concrete filter is part of the program, so each one compiles.
        if number % 17 == order:
            y, dx = jax.jit(pulled_back(lambda x, sos=sos: dsp.sosfilt(sos, x)))(X)
            assert error_db(y, expected) < LIMIT, design
            assert error_db(dx[::-1], exact.filtered(WEIGHTS[::-1])) < LIMIT, design


@orders
@pytest.mark.filterwarnings("ignore:a .* too sensitive")
def test_concrete_transfer_functions(order, path):
    filters = {str(design): by_scipy(design, "ba") for design in designs(order, draws=2)}
    stable = {design: (b, a) for design, (b, a) in filters.items() if is_stable(a)}
    assert len(stable) >= 10
    for design, (b, a) in stable.items():
        assert error_db(dsp.lfilter(b, a, X), recursion(b, a, X)) < LIMIT, design


@orders
def test_traced_sections(order, path):
    run = jax.jit(pulled_back(dsp.sosfilt))
    for design in designs(order):
        sections = jax.tree.map(np.float32, by_jaxdsp(design))
        exact = Spectrum(sections.analog, SIZE, analog=True)
        y, slopes, dx = jax.device_get(run(sections, X))
        expected = check_traced(design, exact, y, slopes.analog, dx)
        # Coefficients span many decades, and the slopes in the smallest would hide the others.
        assert error_db(slopes.analog * sections.analog, expected * sections.analog) < -75, design


def check_traced(design, exact, y, slopes, dx):
    assert error_db(y, exact.filtered(X)) < LIMIT, design
    assert error_db(dx[::-1], exact.filtered(WEIGHTS[::-1])) < LIMIT, design
    gradient = exact.gradient(X, WEIGHTS)
    assert error_db(slopes, gradient) < LIMIT, design
    return gradient


@orders
def test_traced_scipy_sections(order, path):
    run = jax.jit(pulled_back(dsp.sosfilt))
    for design in designs(order):
        sos = by_scipy(design, "sos").astype(np.float32)
        # scipy keeps the gain in the first section, where float32 may have lost it.
        if all(map(is_stable, sos[:, 3:])) and abs(sos[0, 0]) > 1e-25:
            check_traced(design, Spectrum(sos, SIZE), *jax.device_get(run(sos, X)))


@orders
def test_traced_transfer_functions(order, path):
    run, count = jax.jit(pulled_back(dsp.lfilter)), 0
    for design in designs(order, draws=2):
        b, a = np.float32(by_scipy(design, "ba"))
        if is_stable(a):
            y, db, da, dx = jax.device_get(run(b, a, X))
            check_traced(design, Spectrum([[b, a]], SIZE), y, np.concatenate([db, da])[None], dx)
            count += 1
    assert count >= 5
