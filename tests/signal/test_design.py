"""The designs and responses with traced arguments. With concrete ones they are scipy's own."""

import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close

import jaxdsp as dsp
from jaxdsp import signal

pytestmark = pytest.mark.usefixtures("x64", "strict")
FAMILIES = {"butter": (), "cheby1": (1,), "cheby2": (40,), "ellip": (0.5, 50), "bessel": ()}
BANDS = {"low": 20.0, "highpass": 30.0, "band": [10.0, 25.0], "stop": [5.0, 40.0]}


@pytest.mark.parametrize("order", [3, pytest.param(4, marks=pytest.mark.slow)])
@pytest.mark.parametrize("family", FAMILIES)
def test_traced_edges_give_scipys_filters(family, order):
    def designs(s, bands):
        def design(btype, **options):
            return getattr(s, family)(order, *FAMILIES[family], bands[btype], btype, **options)

        return [
            (
                *design(btype, fs=100),
                *design(btype, analog=True),
                s.freqz_sos(design(btype, output="sos", fs=100), 32)[1],
                *design(btype, output="zpk", fs=100),
            )
            for btype in BANDS
        ]

    for ours, theirs in zip(
        jax.jit(lambda b: designs(signal, b))(BANDS), designs(scipy.signal, BANDS), strict=True
    ):
        for i, (actual, expected) in enumerate(zip(ours, theirs, strict=True)):
            roots = np.poly if i in (5, 6) else np.asarray
            assert_close(roots(np.asarray(actual)), roots(expected), 1e-9)


OF_A_FREQUENCY = {
    "butter": lambda s, f: s.freqz(*s.butter(3, [f, 0.6], "band"), 8)[1],
    "ellip": lambda s, f: s.freqz_sos(s.ellip(4, 1, 40, f, output="sos"), 8)[1],
    "iirnotch": lambda s, f: s.freqz(*s.iirnotch(50 * f, 3, fs=100), 8)[1],
    "iirpeak": lambda s, f: s.group_delay(s.iirpeak(0.4, 10 * f), [0.3, 1.0])[1],
    "firwin": lambda s, f: s.firwin(9, [f, 0.7], pass_zero=False),
}


@pytest.mark.parametrize("name", OF_A_FREQUENCY)
def test_derivatives_are_the_differences_of_scipys(name):
    fn = OF_A_FREQUENCY[name]
    value, slope = jax.jit(lambda f: jax.jvp(lambda f: fn(signal, f), [f], [1.0]))(0.3)
    assert_close(value, fn(scipy.signal, 0.3), 1e-10)
    assert_close(slope, (fn(scipy.signal, 0.3 + 1e-6) - fn(scipy.signal, 0.3 - 1e-6)) / 2e-6, 1e-6)


@pytest.mark.parametrize("hz", [50.0, 200.0, 400.0])
def test_the_notch_has_the_width_that_its_docstring_gives(hz):
    w, Q, q = 2 * np.pi * hz / 1000, 2.0, 5.0
    grid, response = scipy.signal.freqz_sos(dsp.design.notch(1000, hz, Q).sos, 2**18)
    assert np.ptp(grid[abs(response) ** 2 < 0.5]) == pytest.approx(
        2 * np.arctan(np.sin(w) / (2 * Q)), 1e-3
    )
    same = dsp.design.notch(1000, hz, np.sin(w) / (2 * np.tan(w / (2 * q))))
    assert_close(same.sos[0], np.concatenate(scipy.signal.iirnotch(hz, q, 1000)), 1e-12)
