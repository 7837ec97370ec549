import jax
import numpy as np
import pytest
import scipy.interpolate
from support import assert_close, error_db, nan_padded, noise, tone

import jaxdsp as dsp


def read_by_scipy(x, delay):
    """A Catmull-Rom spline is the Hermite spline whose slopes are central differences."""
    x, times = np.pad(x, 60), np.arange(-60, len(x) + 60)
    return scipy.interpolate.CubicHermiteSpline(times, x, np.gradient(x))(times[60:-60] - delay)


def test_a_jitted_batch_of_clips_and_of_delays(path):
    clips = [noise(300), noise(77, seed=1)]
    delays = [np.float32(np.random.default_rng(0).uniform(0, 50, len(x))) for x in clips]
    batches = (dsp.Padded(*nan_padded(v, 303)) for v in (clips, delays))
    rows = jax.jit(lambda x, delay: dsp.delay_line(x, delay, max_delay=50))(*batches).unpad()
    for row, x, delay in zip(rows, clips, delays, strict=True):
        assert_close(row, read_by_scipy(x, delay))


def test_whole_delays_are_exact_and_leading_axes_broadcast(path):
    x = noise(40) + 1j * noise(40, seed=1)
    y = dsp.delay_line(x, np.array([[0], [7], [99]]), max_delay=100)
    np.testing.assert_array_equal(y, [np.pad(x, (n, 0))[:40] for n in (0, 7, 99)])


@pytest.mark.parametrize(("hz", "decibels"), [(1600, -0.03), (4000, -1.07)])
def test_the_loss_half_way_between_samples(hz, decibels):
    y = np.asarray(dsp.delay_line(tone(hz, 2**0.5, 2020), 3.5, max_delay=4))
    assert 20 * np.log10(y[10:-10].std()) == pytest.approx(decibels, abs=0.005)


@pytest.mark.native
def test_a_fraction_keeps_its_digits_late_in_a_signal():
    x = np.resize(np.float32(tone(160, 1, 100)), 20_000_000)
    expected = np.sin(2 * np.pi * (np.arange(100) - 0.3) / 100)
    assert error_db(np.asarray(dsp.delay_line(x, 0.3, max_delay=1))[-200:-100], expected) < -100


@pytest.mark.usefixtures("x64")
def test_derivatives_in_the_delay(path, check_derivatives):
    x, delay = noise(30, dtype=float), 4 + noise(30, seed=1, dtype=float)
    check_derivatives(lambda x, delay: dsp.delay_line(x, delay, max_delay=9), [x, delay])


def test_a_traced_delay_is_clamped_and_a_nan_shows(path):
    x, delay = noise(9), np.float32([0, 0, 0, -3, 0, np.inf, 0, np.nan, 0])
    y = jax.jit(lambda delay: dsp.delay_line(x, delay, max_delay=2))(delay)
    np.testing.assert_array_equal(y, [*x[:5], x[3], x[6], np.nan, x[8]])


@pytest.mark.parametrize(
    ("delay", "most", "message"),
    [
        (5.5, 5, "delay must be from 0 to max_delay, 5; got 5.5"),
        (np.linspace(-1, 1, 90), 5, "delay must be from 0 to max_delay, 5; got -1"),
        (np.ones(7), 5, "delay must"),
        (1, 2**24, "max_delay must"),
    ],
)
def test_bad_arguments(delay, most, message):
    with pytest.raises(ValueError, match=message):
        dsp.delay_line(noise(90), delay, max_delay=most)
