"""No digits are thrown away before they are used: not of a signal, a design or a state."""

import functools
import gc

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.signal as ss
from exact import Spectrum, recursion
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp
from jaxdsp import signal
from jaxdsp._design import origins

SINE = 0.2 * np.sin(np.arange(2000) / 5)
HIGH_PASS = ss.butter(4, 1, "high", fs=250, output="sos")
DIFFERENCE = np.array([1.0, -1.0])
DAYS = np.sort(2460000.5 + np.random.default_rng(0).uniform(0, 60, 300))
PERIODS = np.linspace(0.2, 1, 2001)


def test_a_period_is_found_among_julian_dates(path):
    y, angular = np.sin(2 * np.pi * DAYS / 0.37), 2 * np.pi / PERIODS
    expected = ss.lombscargle(DAYS, y, angular)
    assert PERIODS[expected.argmax()] == pytest.approx(0.37)
    assert_close(signal.lombscargle(DAYS, y, angular), expected, 1e-7)
    assert_close(signal.lombscargle(DAYS, jnp.asarray(y), angular), expected, 1e-6)
    for form in ("power", "amplitude"):
        traced = jax.jit(lambda y, f=form: signal.lombscargle(DAYS, y, angular, normalize=f))
        assert_close(traced(y), ss.lombscargle(DAYS, y, angular, normalize=form), 1e-3)


IN_SIGNAL = {
    "detrend": lambda s, x: s.detrend(x),
    "welch": lambda s, x: s.welch(x)[1],
    "sosfiltfilt": lambda s, x: s.sosfiltfilt(HIGH_PASS, x),
    "savgol_filter": lambda s, x: s.savgol_filter(x, 9, 2, deriv=1),
}


@pytest.mark.parametrize("name", IN_SIGNAL)
@pytest.mark.parametrize(
    "x", [1e7 + SINE, (2**27 + 20 * SINE).astype(np.int32)], ids=["offset", "counts"]
)
def test_signal_keeps_a_small_wave_on_a_large_value(name, x, path):
    call = IN_SIGNAL[name]
    y = call(signal, x)
    assert y.dtype == np.float64
    assert_close(y, call(ss, x.astype(float)), 1e-5)


# Each function, and scipy's or NumPy's way to the same values.
AT_THE_TOP_LEVEL = {
    "welch": (lambda x: dsp.welch(x)[1], lambda x: ss.welch(x)[1]),
    "sosfiltfilt": (
        lambda x: dsp.sosfiltfilt(HIGH_PASS, x),
        lambda x: ss.sosfiltfilt(HIGH_PASS, x),
    ),
    "lfilter": (lambda x: dsp.lfilter(DIFFERENCE, 1, x)[1:], np.diff),
    "convolve": (lambda x: dsp.convolve(x, jnp.asarray(DIFFERENCE), "valid"), np.diff),
    "conv1d": (lambda x: dsp.conv1d(x[None], -DIFFERENCE[None, None])[0], np.diff),
    "preemphasis": (lambda x: dsp.preemphasis(x, coef=1.0, zi=jnp.zeros(1))[1:], np.diff),
    "cmvn": (lambda x: dsp.cmvn(x, eps=1e-12), lambda x: (x - x.mean()) / x.std()),
    "delta": (dsp.delta, lambda x: ss.savgol_filter(x, 9, 1, deriv=1)),
    "rfft": (lambda x: dsp.fft.rfft(x)[1:], lambda x: np.fft.rfft(x)[1:]),
    "stft": (
        lambda x: dsp.stft(x, 400, 400, window="boxcar", center=False)[1:],
        lambda x: np.fft.rfft(x.reshape(-1, 400)).T[1:],
    ),
}


@pytest.mark.parametrize("name", AT_THE_TOP_LEVEL)
def test_the_top_level_rounds_only_its_result(name, path):
    ours, theirs = AT_THE_TOP_LEVEL[name]
    for x in (1e7 + SINE, (2**27 + 20 * SINE).astype(np.int32)):
        y = ours(x)
        assert isinstance(y, jax.Array)
        assert y.dtype in (np.float32, np.complex64)
        assert_close(y, theirs(x.astype(float)), 1e-5)


def test_so_it_does_for_a_batch_of_clips(path):
    clips = [1e7 + SINE, 101325 + SINE[:700]]
    for batch in (dsp.pad_to_bucket(clips), dsp.Padded(*nan_padded(clips, 2001))):
        for y, clip in zip(dsp.sosfiltfilt(HIGH_PASS, batch).unpad(), clips, strict=True):
            assert_close(y, ss.sosfiltfilt(HIGH_PASS, clip), 1e-5)


@pytest.mark.native
def test_counts_survive_on_the_host_and_in_an_array_of_jaxs():
    counts = (2**27 + 20 * SINE).astype(np.int32)
    for y in (dsp.host.cmvn(counts, variance=False), signal.detrend(jnp.asarray(counts), type="c")):
        assert y.dtype == np.float32
        assert_close(y, counts - counts.mean())


def test_small_peaks_on_a_large_value(path):
    pascals = 101325 + np.array([0, 0.002, 0, 0.003, 0])
    peaks, found = signal.find_peaks(pascals, prominence=0)
    assert peaks.tolist() == [1, 3]
    assert_close(found["prominences"], [0.002, 0.003], 1e-7)


@pytest.mark.parametrize("btype", ["low", "high"])
def test_a_traced_design_reaches_its_filter_unrounded(btype, path):
    x, sos = noise(96000), ss.butter(4, 2, btype, fs=48000, output="sos")

    @jax.jit
    def filtered(hz):
        design = functools.partial(signal.butter, 4, hz, btype, fs=48000)
        return signal.sosfilt(design(output="sos"), x), signal.lfilter(*design(), x)

    assert all(error_db(y, ss.sosfilt(sos, x)) < -90 for y in filtered(2.0))


def test_and_so_it_does_every_other_use_of_it():
    x, sos = noise(30000), ss.cheby1(3, 1, 8, fs=48000, output="sos")
    hz = np.array([1.0, 8.0, 30.0])

    @jax.jit
    def uses(edge):
        traced, (b, a) = (signal.cheby1(3, 1, edge, fs=48000, output=o) for o in ("sos", "ba"))
        return [
            dsp.sosfiltfilt(traced, x),
            signal.filtfilt(b, a, x),
            signal.sosfilt(traced, 1 + x, zi=signal.sosfilt_zi(traced))[0],
            signal.freqz_sos(traced, hz, fs=48000)[1],
            signal.freqz(b, a, hz, fs=48000)[1],
            signal.lfilter(*signal.iirpeak(edge, 30, 48000), x),
        ]

    expected = [ss.sosfiltfilt(sos, x)] * 2 + [1 + ss.sosfilt(sos, x)]
    expected += [ss.freqz_sos(sos, hz, fs=48000)[1]] * 2
    expected += [ss.lfilter(*ss.iirpeak(8, 30, 48000), x)]
    assert max(map(error_db, uses(8.0), expected)) < -80


@pytest.mark.each_jax
def test_a_design_is_forgotten_with_its_trace():
    def filtered(hz):
        return signal.lfilter(*signal.butter(2, hz), jnp.ones(9))

    with jax.checking_leaks():
        jax.make_jaxpr(filtered)(0.1)
    gc.collect()
    assert not origins._ORIGINS


X = noise(48000)
BAND_STOP = ss.butter(8, [20, 4000], "bandstop", fs=16000, output="sos")
SECTIONS = {
    "wide band-stop": BAND_STOP,
    "of order 20": ss.butter(20, [100, 4000], "bandstop", fs=16000, output="sos"),
    "2 Hz at 48 kHz": ss.butter(4, 2, fs=48000, output="sos"),
}
TRANSFER_FUNCTIONS = {
    "rumble": ss.butter(5, 48, "high", fs=16000),
    "low-pass": ss.butter(4, 16, fs=16000),
    "notch": ss.butter(2, [40, 56], "bandstop", fs=16000),
    "second order": ss.butter(2, 2, fs=48000),
}


@functools.cache
def exactly_filtered(name):
    if name in SECTIONS:
        return Spectrum(SECTIONS[name], len(X)).filtered(X)
    return recursion(*TRANSFER_FUNCTIONS[name], X)


def in_chunks(step, zi):
    """The output from a loop of calls, and from `scan`."""
    outputs, state = [], zi
    for chunk in X.reshape(-1, 480):
        y, state = step(chunk, state)
        outputs.append(y)
    scanned = jax.lax.scan(lambda z, x: step(x, z)[::-1], jnp.asarray(zi), X.reshape(-1, 480))[1]
    return np.concatenate(outputs), scanned.ravel()


@pytest.mark.parametrize("name", SECTIONS)
def test_sections_keep_their_state_between_chunks(name, path):
    sos = SECTIONS[name]
    for y in in_chunks(lambda x, zi: dsp.sosfilt(sos, x, zi=zi), np.zeros((len(sos), 2))):
        assert error_db(y, exactly_filtered(name)) < -100


def test_and_so_do_traced_ones(path):
    sections = dsp.Sections.from_sos(BAND_STOP)
    step = jax.jit(lambda sections, x, zi: dsp.sosfilt(sections, x, zi=zi))
    for y in in_chunks(functools.partial(step, sections), np.zeros((8, 2), np.float32)):
        assert error_db(y, ss.sosfilt(BAND_STOP, X)) < -100


@pytest.mark.parametrize("name", TRANSFER_FUNCTIONS)
def test_a_transfer_function_keeps_its_state_between_chunks(name, path):
    b, a = TRANSFER_FUNCTIONS[name]
    for y in in_chunks(lambda x, zi: dsp.lfilter(b, a, x, zi=zi), np.zeros(len(a) - 1)):
        assert error_db(y, exactly_filtered(name)) < -100


@pytest.mark.parametrize("name", ["wide band-stop", "2 Hz at 48 kHz", *TRANSFER_FUNCTIONS])
def test_scipys_states_still_start_such_filters(name):
    """Its steady state even when that is rounded, and any other while it is not."""
    filter_ = (SECTIONS[name],) if name in SECTIONS else TRANSFER_FUNCTIONS[name]
    kind = "sosfilt" if name in SECTIONS else "lfilter"
    ours, theirs = (functools.partial(getattr(m, kind), *filter_) for m in (dsp, ss))
    steady = getattr(dsp, kind + "_zi")(*filter_)
    assert error_db(ours(1 + X, zi=np.float32(steady))[0], theirs(1.0 + X, zi=steady)[0]) < -90
    later = theirs(X, zi=0 * steady)[1]
    for x in (X, X.astype(float)):
        first, state = ours(x[:900], zi=later)
        y = np.concatenate([first, ours(x[900:], zi=state)[0]])
        assert error_db(y, theirs(X, zi=later)[0]) < -90


def test_an_ordinary_filter_gives_scipys_state_in_float32():
    for hz, order in ((20, 2), (60, 8), ([300, 3400], 4)):
        sos = ss.butter(order, hz, "bandstop" if np.ndim(hz) else "low", fs=48000, output="sos")
        zi = np.zeros((len(sos), 2))
        np.testing.assert_allclose(
            dsp.sosfilt(sos, X, zi=zi)[1], ss.sosfilt(sos, X, zi=zi)[1], 1e-3
        )
    (b, a), zi = ss.butter(8, 0.2), np.zeros(8)
    assert_close(dsp.lfilter(b, a, X, zi=zi)[1], ss.lfilter(b, a, X, zi=zi)[1])


def test_each_filter_of_a_bank_has_the_state_that_it_has_alone():
    tame = ss.butter(8, [500, 2000], "bandstop", fs=16000, output="sos")
    states = dsp.sosfilt(np.stack([BAND_STOP, tame]), X, zi=np.zeros((8, 2, 2)))[1]
    for i, sos in enumerate((BAND_STOP, tame)):
        np.testing.assert_allclose(states[:, i], dsp.sosfilt(sos, X, zi=np.zeros((8, 2)))[1], 1e-4)
    filters = TRANSFER_FUNCTIONS["low-pass"], ss.butter(4, 0.3)
    states = dsp.lfilter(*map(np.stack, zip(*filters, strict=True)), X, zi=np.zeros((2, 4)))[1]
    for state, (b, a) in zip(states, filters, strict=True):
        assert_close(state, dsp.lfilter(b, a, X, zi=np.zeros(4))[1], 1e-4)


@pytest.mark.parametrize(("width", "order"), [(101, 20), (1001, 12), (8, 3), (1, 0)])
def test_the_taps_of_a_long_fit_keep_its_polynomials(width, order):
    times = np.linspace(-1, 1, width) if width > 1 else np.zeros(1)
    moments = signal.savgol_coeffs(width, order) @ times[:, None] ** np.arange(order + 1)
    np.testing.assert_allclose(moments, np.eye(order + 1)[0], atol=1e-12)


def test_and_so_do_those_of_a_wide_delta():
    eighth = dsp.delta((np.arange(400.0) / 100) ** 8, width=201, order=8)
    np.testing.assert_allclose(eighth, 40320 / 100**8, 1e-4)


@pytest.mark.parametrize("fn", [signal.correlate, signal.convolve])
def test_integers_get_a_type_that_holds_their_sums(fn, path):
    a, small = np.full(100, 100, np.int16), np.ones(3, np.int16)
    assert (fn(a, a).max(), fn(a, a).dtype) == (1_000_000, np.int64)
    assert fn(a.astype(np.uint8), a.astype(np.uint8)).max() == 1_000_000
    assert fn(np.full(4, 2**62), np.ones(4, int)).max() == 2.0**64
    np.testing.assert_array_equal(fn(a, small), ss.convolve(a, small), strict=True)
    with jax.enable_x64():
        assert jax.jit(fn)(a, a).max() == 1_000_000


@pytest.mark.native
def test_and_so_they_do_on_the_host():
    a = np.full(100, 100, np.int16)
    assert dsp.host.signal.correlate(a, a).max() == 1_000_000
