"""Filters and signals on which a parallel form of a recursion tends to go wrong."""

import jax
import numpy as np
import pytest
import scipy.ndimage
import scipy.signal as ss
from exact import Spectrum, recursion
from programs import compiled_for
from support import assert_close, error_db, noise

import jaxdsp as dsp


def test_a_traced_butterworth_filter_with_a_low_cutoff(path):
    (b, a), x = np.float32(ss.butter(4, 200, fs=16000)), noise(16000)
    assert error_db(jax.jit(dsp.lfilter)(b, a, x), recursion(b, a, x)) < -120


@pytest.mark.native
@pytest.mark.parametrize("kind", ["noise", "offset", "gaps", "nan"])
@pytest.mark.parametrize(
    "design", [(2, 40, "highpass"), (2, 40, "lowpass"), (8, 1000, "lowpass"), (2, 7900, "highpass")]
)
def test_a_row_that_is_far_longer_than_the_filter_remembers(design, kind):
    sos, x = ss.butter(*design, fs=16000, output="sos"), noise(600_011)
    if kind == "offset":
        x = 1 + x / 1000
    elif kind == "gaps":
        x[np.arange(len(x)) // 7001 % 2 == 0] = 0
    elif kind == "nan":
        x[400_000] = np.nan
    zi = noise(len(sos), 2, seed=1)
    found, expected = dsp.host.sosfilt(sos, x, zi=zi), ss.sosfilt(sos, x.astype(float), zi=zi)
    # Each value is right to its own size, in a decaying tail too, or to that of its neighbours.
    scale = scipy.ndimage.maximum_filter1d(np.nan_to_num(abs(expected[0])), 800) + 1e-30
    np.testing.assert_allclose(found[0] / scale, expected[0] / scale, 0, 1e-6)
    np.testing.assert_allclose(found[1], expected[1], 1e-4, 1e-6)


@pytest.mark.parametrize("order", [8, 20])
@pytest.mark.cuda
def test_a_wide_band_stop_in_scipys_order(order, path):
    sos, x = ss.butter(order, [20, 4000], "bandstop", fs=16000, output="sos"), noise(16000)
    expected = Spectrum(sos, len(x)).filtered(x)
    assert error_db(dsp.sosfilt(sos, x), expected) < -120
    assert error_db(dsp.stream.run(dsp.stream.sosfilt(sos), x, 4000), expected) < -90


def test_a_long_signal_through_a_sharp_filter(path):
    sos, x = ss.ellip(6, 1, 60, [9000, 9002], "band", fs=48000, output="sos"), noise(1_000_000)
    expected = ss.sosfilt(sos, x)
    for y in (dsp.sosfilt(sos, x), jax.jit(lambda x: dsp.sosfilt(sos, x))(x)):
        assert error_db(y, expected) < -120


def test_linear_prediction_gives_speech_back_and_its_gradients(recordings, path):
    x, rate = recordings["jfk.flac"]
    frame = rate // 50
    x = x[: 150 * frame]
    a = np.repeat(np.asarray(dsp.lpc(x.reshape(-1, frame), order=16))[:, 1:].T, frame, -1)
    past = np.stack([np.pad(x.astype(float), (k, 0))[: len(x)] for k in range(1, 17)])
    residual = np.float32(x + (a * past).sum(0))
    # The adjoint, one sample at a time.
    weights, adjoint = noise(len(x)), np.zeros(len(x) + 16)
    adjoint[16:] = weights
    for n in reversed(range(len(x))):
        adjoint[n : n + 16] -= a[::-1, n] * adjoint[n + 16]

    y, vjp = jax.vjp(dsp.allpole, a, residual)
    slopes, back = vjp(weights)
    assert error_db(y, x) < -90
    assert error_db(back, adjoint[16:]) < -90
    assert error_db(slopes, -adjoint[16:] * past) < -90


@pytest.mark.parametrize("how", ["concrete", "traced", "damped"])
def test_a_long_delay_takes_a_few_times_the_signals_memory(how, path):
    a, x = np.zeros(1601, np.float32), noise(48000)
    a[[0, 1, 1600]] = 1, -0.2 * (how == "damped"), -0.7
    program = compiled_for(
        path, lambda traced, x: dsp.lfilter([1], traced if how == "traced" else a, x), a, x
    )
    assert program.memory_analysis().temp_size_in_bytes < 10 * x.nbytes
    assert error_db(program(a, x), ss.lfilter([1], a.astype(float), x)) < -120


PAIR = np.poly(1.05 * np.exp([0.3j, -0.3j])).real
UNSTABLE = {
    "one section": (PAIR, lambda x: dsp.sosfilt([1, 0, 0, *PAIR], x)),
    "two": (np.convolve(PAIR, PAIR), lambda x: dsp.sosfilt([[1, 0, 0, *PAIR]] * 2, x)),
    "first order": ([1, -1.05], lambda x: dsp.linear_recurrence(1.05, x)),
    "second order": (PAIR, lambda x: dsp.allpole(PAIR[1:, None], x)),
    "third order": (
        np.convolve(PAIR, [1, 0.5]),
        lambda x: dsp.allpole(np.convolve(PAIR, [1, 0.5])[1:, None], x),
    ),
}


@pytest.mark.parametrize("name", UNSTABLE)
@pytest.mark.cuda
def test_an_unstable_filter_is_silent_until_it_is_struck(name, path):
    (a, fn), x = UNSTABLE[name], np.zeros(100_000, np.float32)
    x[60_000] = 1
    for y in map(np.asarray, (fn(x), jax.jit(fn)(x))):
        assert not y[:60_000].any()
        assert_close(y[60_000:60_300], ss.lfilter([1], a, x[60_000:60_300]), 1e-4)
        assert not np.isfinite(y[63_000:]).any()


@pytest.mark.parametrize(
    "fn",
    [
        lambda x: dsp.sosfilt(ss.butter(4, 0.3, output="sos"), x),
        lambda x: dsp.linear_recurrence(0.5, x),
        lambda x: dsp.linear_recurrence(0.5 + 0 * x, np.zeros(len(x))),
        lambda x: dsp.svf(x, 16000, 500.0),
        lambda x: dsp.envelope(x, 16000),
    ],
)
@pytest.mark.cuda
def test_a_nan_spoils_what_follows_it_and_at_most_a_chunk_before(fn, path):
    x = noise(40_000)
    clean = np.asarray(fn(x))
    x[30_000] = np.nan
    y = np.asarray(fn(x))
    assert_close(y[:29_872], clean[:29_872])
    assert np.isnan(y[30_000:]).all()


def test_a_traced_transfer_function_is_linear_in_the_signal(path):
    (b, a), x = np.float32(ss.butter(3, 0.2)), noise(2, 300)
    transposed = jax.jit(lambda b, a: jax.linear_transpose(lambda v: dsp.lfilter(b, a, v), x)(x))
    assert_close(transposed(b, a)[0], ss.lfilter(b, a, x[:, ::-1].astype(float))[:, ::-1])


@pytest.mark.each_jax
def test_only_a_callers_jit_compiles_for_each_filter(path):
    x = noise(2, 500)

    def slope(cutoff):
        return jax.grad(lambda x: dsp.lowpass_biquad(x, 16000, cutoff).sum())(x)

    slope(100.0), dsp.lowpass_biquad(x, 16000, 100.0)
    with dsp.count_compilations() as counted:
        slope(200.0), dsp.lowpass_biquad(x, 16000, 200.0)
    assert counted.count == 0
