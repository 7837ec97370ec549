"""One script, run on scipy and on `jaxdsp.signal`: on NumPy, on the host, and on JAX each way."""

import inspect
import pickle
import re
from pathlib import Path

import jax
import numpy as np
import pytest
import scipy.signal
from programs import PATHS, compiled_for
from support import assert_close, nan_padded, noise, run_python

import jaxdsp as dsp
from jaxdsp import signal
from jaxdsp._signal.scipy_names import SCIPY_NAMES

pytestmark = pytest.mark.usefixtures("x64")
SOS, BA = scipy.signal.butter(5, 0.2, output="sos"), scipy.signal.cheby1(3, 1, 0.3)
TURN = np.exp(0.7j * np.arange(4))
TAPS, TIMES = noise(12, seed=3, dtype=float), np.cumsum(abs(noise(100, dtype=float)))
STATE_SPACE = [0.3 * noise(*shape, dtype=float) for shape in ((4, 4), (4, 3), (2, 4), (2, 3))]


def sliding(s, **options):
    return s.ShortTimeFFT.from_window(
        ("tukey", 0.5), 10, 15, 11, **{"fft_mode": "centered"} | options
    )


# Each takes the module and a signal of shape (100, 3), with time first.
LINEAR = {
    "lfilter": lambda s, x: s.lfilter(*BA, x, 0, zi=noise(3, 3)),
    "lfilter, complex": lambda s, x: s.lfilter(BA[0] * TURN, BA[1] * TURN, x, 0, noise(3, 1)),
    "sosfilt": lambda s, x: s.sosfilt(SOS, x, 0, 1j * noise(3, 2, 3)),
    "sosfilt, complex": lambda s, x: s.sosfilt(SOS * TURN[[0, 1, 2] * 2], x, 0, noise(3, 2, 3)),
    "filtfilt": lambda s, x: s.filtfilt(BA[0] * TURN, BA[1] * TURN, x, 0, "even"),
    "sosfiltfilt": lambda s, x: s.sosfiltfilt(SOS, x, 0),
    "detrend": lambda s, x: s.detrend(x, 0, bp=[1, 40]),
    "envelope": lambda s, x: [
        s.envelope(x, axis=0),
        s.envelope(x, (-5, 9), n_out=31, residual="all", axis=0),
    ],
    "convolve": lambda s, x: [
        s.convolve(x, TAPS.reshape(6, 2), "same", m) for m in ("direct", "fft")
    ],
    "correlate": lambda s, x: s.correlate(x[:4, :2] * 1j, x, "valid"),
    "fftconvolve": lambda s, x: s.fftconvolve(x, TAPS[:, None] + 1j, "same", axes=0),
    "oaconvolve": lambda s, x: s.oaconvolve(x[None], TAPS.reshape(2, 6, 1), axes=1),
    "resample": lambda s, x: [s.resample(x, n, window=w) for n, w in ((40, None), (151, "hann"))],
    "resample_poly": lambda s, x: s.resample_poly(x, 3, 7, window=TAPS * 1j, padtype="antireflect"),
    "upfirdn": lambda s, x: [
        s.upfirdn(TAPS, x, 4, 6, 0, mode, 2.0) for mode in ("constant", "antisymmetric")
    ],
    "decimate": lambda s, x: s.decimate(x, 3, axis=0),
    "periodogram": lambda s, x: s.periodogram(x, 5, "hann", 128, "linear", False, axis=0),
    "welch": lambda s, x: s.welch(x, 600.615, nperseg=25, axis=0, average="median"),
    "csd": lambda s, x: s.csd(
        x, x[69::-1] * (1 + 2j), nperseg=16, return_onesided=False, axis=0, average="median"
    ),
    "coherence": lambda s, x: s.coherence(
        x, x[::-1], nperseg=20, detrend=lambda v: v - v.mean(), axis=0
    ),
    "spectrogram": lambda s, x: s.spectrogram(x, 3, nperseg=16, return_onesided=False, axis=0),
    "stft": lambda s, x: s.stft(
        x, 3, "hann", 15, 4, 16, lambda v: v - v[:1], False, "even", axis=0
    ),
    "istft": lambda s, x: s.istft(
        x.reshape(10, 3, 10), nperseg=8, input_onesided=False, time_axis=0, freq_axis=2
    )[1],
    "ShortTimeFFT": lambda s, x: [
        sliding(s, mfft=18, phase_shift=-4).stft_detrend(x, "linear", 2, 20, k_offset=3, axis=0),
        sliding(s).spectrogram(x, x[::-1], padding="edge", axis=0),
        sliding(s).istft(x.reshape(15, 2, 10), 3, 19, f_axis=0),
    ],
    "czt": lambda s, x: s.czt(x, 17, 0.999 * np.exp(-0.1j), 1j, axis=0),
    "zoom_fft": lambda s, x: s.zoom_fft(x, [1, 2], 9, fs=8, endpoint=True, axis=0),
    "CZT": lambda s, x: [
        (transform := s.CZT(100, 17, 0.999 * np.exp(-0.1j), 1j))(x, axis=0),
        transform.points(),
        s.ZoomFFT(100, [1, 2], 9, fs=8, endpoint=True)(x, axis=0),
    ],
    "convolve2d": lambda s, x: [
        fn(x, TAPS.reshape(6, 2), mode, boundary, 2)
        for fn in (s.convolve2d, s.correlate2d)
        for mode, boundary in (("full", "symm"), ("same", "wrap"), ("same", "fill"))
    ],
    "convolve2d, swapped": lambda s, x: s.convolve2d(x[:4, :2] * 1j, x, "valid"),
    "deconvolve": lambda s, x: s.deconvolve(x[:, 0], [2, 0.5, -0.3]),
    "splines": lambda s, x: [s.cspline1d(x[:, 0]), s.cspline1d(x[:9, 1], 3), s.qspline1d(x[:, 2])],
    "symiirorder1": lambda s, x: s.symiirorder1(x.reshape(3, 100), 0.5, -0.6),
}
REAL = {
    "gust": lambda s, x: [s.filtfilt(*BA, x, 0, method="gust", irlen=n) for n in (None, 40)],
    "savgol_filter": lambda s, x: [
        s.savgol_filter(x, n, 3, 1, 0.5, 0, mode, 2.0)
        for n, mode in ((10, "interp"), (7, "wrap"), (6, "constant"))
    ],
    "medfilt": lambda s, x: [s.medfilt(x), s.medfilt(x, (5, 1)), s.medfilt(x.ravel(), 151)],
    "hilbert": lambda s, x: s.hilbert(x, axis=0),
    "dlsim": lambda s, x: s.dlsim((*STATE_SPACE, 0.5), x, TIMES - TIMES[0], [1, 2, 3, 4]),
    "lsim": lambda s, x: [
        s.lsim(STATE_SPACE, x, np.linspace(0.5, 3, 100), [1, 2, 3, 4], interp=way)[1:]
        for way in (True, False)
    ],
    "hilbert2": lambda s, x: [s.hilbert2(x), s.hilbert2(x, (4, 33), (1, 0))],
    "medfilt2d": lambda s, x: s.medfilt2d(x, (5, 3)),
    "wiener": lambda s, x: [s.wiener(x), s.wiener(x, (4, 1), 0.7)],
    "symiirorder2": lambda s, x: s.symiirorder2(x.T, 0.5, 0.8, 1e-4),
    "spline values": lambda s, x: [
        fn(1.0 * x[:, 0], 100 * TAPS, 0.7, 3) for fn in (s.cspline1d_eval, s.qspline1d_eval)
    ],
    "vectorstrength": lambda s, x: s.vectorstrength(x[:, 0], TIMES[:5]),
    "one-sided": lambda s, x: (
        [s.spectrogram(x, nperseg=16, axis=0, mode=m, detrend=False) for m in ("psd", "magnitude")]
        + [sliding(s, fft_mode="onesided2X", scale_to="psd").spectrogram(x, axis=0)]
    ),
    "lombscargle": lambda s, x: s.lombscargle(
        TIMES, x[:, 0], TAPS, weights=TIMES, floating_mean=True, normalize="amplitude"
    ),
}


def assert_alike(actual, expected, tolerance=1e-10):
    for ours, theirs in zip(*map(jax.tree.leaves, (actual, expected)), strict=True):
        assert ours.dtype == theirs.dtype
        assert_close(ours, theirs, tolerance)


@pytest.mark.parametrize(
    ("name", "imaginary"), [(name, 0) for name in LINEAR | REAL] + [(name, 1j) for name in LINEAR]
)
def test_the_script_gives_scipys_numbers(name, imaginary):
    call, x = (LINEAR | REAL)[name], noise(100, 3, dtype=float) + imaginary * noise(100, 3, seed=1)
    expected = call(scipy.signal, x)
    if "native" in PATHS:
        with dsp.count_compilations() as compilations, jax.enable_x64(False):
            assert_alike(call(signal, x), expected)
            assert_alike(call(dsp.host.signal, x), expected)
        assert compilations.count == 0
        assert_alike(call(signal, jax.device_put(x)), expected)
    for route in PATHS if imaginary or name in REAL else []:
        assert_alike(compiled_for(route, lambda x: call(signal, x), x)(x), expected)


@pytest.mark.native
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("name", sorted({*LINEAR, *REAL} - {"gust"}))
def test_other_types_give_scipys_types(name, dtype):
    call, x = (LINEAR | REAL)[name], (100 * noise(100, 3)).astype(dtype)
    with jax.enable_x64(False):
        assert_alike(call(signal, x), call(scipy.signal, x), 2e-5)


@pytest.mark.native
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_any_axis_of_a_large_jax_array_compiles_nothing(axis, dtype):
    x = noise(37, 300, 41).astype(dtype)
    on_device = jax.device_put(x)
    with dsp.count_compilations() as compilations:
        y = signal.sosfilt(SOS.astype(dtype), on_device, axis)
    assert (compilations.count, type(y)) == (0, type(on_device))
    assert_alike(y, scipy.signal.sosfilt(SOS.astype(dtype), x, axis), 1e-5)


def test_traced_taps_and_systems(path):
    x = noise(100, dtype=float)

    def calls(s, h, b, a):
        return [
            s.upfirdn(h, x, 5, 3, mode="line"),
            s.resample_poly(x, 2, 3, window=h),
            s.dlsim((b, a, 1), x, x0=[1, 2, 3]),
            s.lfiltic(b, a, x[:2], h),
            s.sosfilt_zi(SOS * TURN[[0, 1, 2] * 2]),
        ]

    assert_alike(jax.jit(lambda *v: calls(signal, *v))(TAPS, *BA), calls(scipy.signal, TAPS, *BA))


@pytest.mark.parametrize("imaginary", [0, 1j])
def test_each_row_of_a_padded_is_one_period(imaginary, path):
    clips = [noise(n, seed=n, dtype=float) + imaginary * noise(n) for n in (64, 50, 33, 20)]

    def calls(s, x):
        return [
            s.resample(x, 50, axis=-1),
            *s.envelope(x, (2, None)),
            *s.envelope(x, (None, 5), n_out=24, residual="all", squared=True),
        ]

    results = jax.jit(lambda x: calls(signal, x))(dsp.Padded(*nan_padded(clips, 70)))
    for i, clip in enumerate(clips):
        for y, expected in zip(results, calls(scipy.signal, clip), strict=True):
            assert_close(y.unpad()[i], expected, 1e-10)


@pytest.mark.native
@pytest.mark.parametrize(
    ("shape", "sizes"), [((9000,), 3), ((9000,), 61), ((9000,), 4001), ((40, 50), 35)]
)
def test_each_way_to_a_median_agrees_and_shows_a_nan(shape, sizes):
    x = noise(*shape).round(1)
    x.flat[7], x.flat[900] = np.inf, -np.inf
    expected = scipy.signal.medfilt(x, sizes)
    np.testing.assert_array_equal(signal.medfilt(x, sizes), expected)
    x.flat[500] = np.nan
    reached = scipy.ndimage.maximum_filter(np.isnan(x), sizes, mode="constant")
    np.testing.assert_array_equal(signal.medfilt(x, sizes), np.where(reached, np.nan, expected))


def test_a_long_median_has_the_gradient_of_the_sample_that_it_picks(path):
    x = noise(400, dtype=float)
    slopes = jax.grad(lambda x: signal.medfilt(x, 131)[200])(x)
    np.testing.assert_array_equal(slopes, x == np.median(x[135:266]))


def test_a_simulation_maps_and_has_the_gradient_of_its_recursion(path):
    (A, B, C, D), u = STATE_SPACE, noise(2, 30, 3, dtype=float)

    def by_step(A, u):
        def step(x, now):
            return A @ x + B @ now, C @ x + D @ now

        return jax.lax.scan(step, np.zeros(4), u)[1]

    def slopes(simulate):
        return jax.jit(jax.vmap(jax.grad(lambda *v: (simulate(*v) ** 2).sum(), (0, 1)), (None, 0)))(
            A, u
        )

    assert_alike(slopes(lambda A, u: signal.dlsim((A, B, C, D, 1), u)[1]), slopes(by_step))


def test_correlate2d_conjugates_its_second_argument_whichever_is_larger():
    a, b = noise(2, 3, dtype=float) + 1j, noise(4, 5, dtype=float) - 2j
    assert_alike(signal.correlate2d(a, b, "valid"), scipy.signal.correlate(a, b, "valid"))


def test_a_continuous_system_has_the_gradient_of_its_closed_form(path):
    times = np.linspace(0, 2, 41)

    def step_response(rate):
        return signal.lsim(([rate], [1, rate]), np.ones(41), times)[1]

    values, slopes = jax.jit(lambda rate: jax.jvp(step_response, [rate], [1.0]))(3.0)
    assert_close(values, 1 - np.exp(-3 * times), 1e-12)
    assert_close(slopes, times * np.exp(-3 * times), 1e-12)


@pytest.mark.native
def test_a_system_with_no_input_answers_in_kind():
    for module in (signal, dsp.host.signal):
        _, y, _ = module.lsim((-2, 1, 1, 0), None, np.float32(0.1) * np.arange(999, dtype="f"), 1)
        assert type(y) is np.ndarray
        assert_close(y, np.exp(-0.2 * np.arange(999)), 1e-6)


# These take one signal, as in scipy, or a `Padded` of several.
ONE_SIGNAL = {
    "deconvolve": lambda s, x: s.deconvolve(x, [2, 0.5, -0.3]),
    "vectorstrength": lambda s, x: s.vectorstrength(x, [0.7, 3.0]),
    "wiener": lambda s, x: [s.wiener(x, 5)],
}
ONE_MATRIX = {
    "convolve2d": lambda s, x: [
        s.convolve2d(x, TAPS.reshape(2, 6), *how) for how in (("full", "wrap"), ("valid", "fill"))
    ],
    "medfilt2d": lambda s, x: [s.medfilt2d(x)],
    "hilbert2": lambda s, x: [s.hilbert2(x, (3, 32))],
}


@pytest.mark.parametrize("name", ONE_SIGNAL | ONE_MATRIX)
def test_each_clip_of_a_padded_is_scipys_one_signal(name, path):
    call, rows = (ONE_SIGNAL | ONE_MATRIX)[name], [3] * (name in ONE_MATRIX)
    clips = [noise(*rows, size, seed=size, dtype=float) for size in (40, 17)]
    batch = dsp.Padded(*nan_padded(clips, 45))
    for results in (call(signal, batch), jax.jit(lambda x: call(signal, x))(batch)):
        for i, clip in enumerate(clips):
            own = [y.unpad()[i] if isinstance(y, dsp.Padded) else y[i] for y in results]
            assert_alike(own, call(scipy.signal, clip))


@pytest.mark.parametrize(
    ("call", "shapes"),
    [
        (signal.deconvolve, [(20,), (3,)]),
        (signal.vectorstrength, [(20,), (2,)]),
        (lambda x, h, v: signal.correlate2d(x, h, "same", fillvalue=v), [(5, 6), (2, 3), ()]),
        (signal.wiener, [(4, 9)]),
        (signal.hilbert2, [(4, 9)]),
        (signal.cspline1d_eval, [(9,), (7,)]),
        (signal.cspline1d, [(30,), ()]),
        (
            lambda x, a, b: signal.symiirorder2(signal.symiirorder1(x, b, a / 3), a / 3, b),
            [(40,), (), ()],
        ),
    ],
)
def test_derivatives_in_every_argument(call, shapes, check_derivatives):
    check_derivatives(call, [1 + 0.1 * noise(*shape, dtype=float) for shape in shapes])


def test_a_band_that_starts_at_zero_leaves_the_rest_in_the_residual():
    # scipy's residual is zero here.
    t = 2 * np.pi * np.arange(64) / 64
    level, rest = signal.envelope(np.cos(t) + np.cos(9 * t), (0, 4), residual="all")
    assert_close(level, np.ones(64))
    assert_close(rest, np.cos(9 * t))


@pytest.mark.parametrize("size", [3, 4, 63, 64])
def test_the_envelope_of_a_high_band_and_its_slope(size, path):
    x = 50 + noise(2, size, dtype=float)

    def level(s, x):
        return s.envelope(x, (1 + size // 8, None), squared=size % 2 == 0)

    for y in level(signal, x), jax.jit(lambda x: level(signal, x))(x):
        assert_close(y, level(scipy.signal, x), 1e-12)
    step = 1e-5 * noise(2, size, seed=1, dtype=float)
    slope = jax.grad(lambda x: level(signal, x).sum())(x)
    change = (level(scipy.signal, x + step) - level(scipy.signal, x - step)).sum() / 2
    np.testing.assert_allclose((slope * step).sum(), change, rtol=1e-5)


def test_the_odd_extension_of_integers_does_not_overflow():
    x = np.tile(np.array([30000, -30000, 7], ">i2"), 20)
    assert_close(signal.sosfiltfilt(SOS, x), scipy.signal.sosfiltfilt(SOS, x.astype(float)), 1e-12)
    assert_close(signal.filtfilt(*BA, x), scipy.signal.filtfilt(*BA, x.astype(float)), 1e-12)


def test_a_high_order_fit_keeps_its_polynomial():
    t = np.linspace(-1, 1, 2001)
    assert_close(signal.savgol_filter(t**12, 1001, 12), t**12, 1e-10)


@pytest.mark.parametrize("name", sorted(set(signal.__all__) - {*SCIPY_NAMES, "sosfreqz"}))
def test_arguments_and_defaults_are_scipys(name):
    if name not in scipy.signal.__all__:
        pytest.skip("this scipy is older than that name")

    def listed(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        # `size` is ours alone, and scipy marks `precenter` with a default of its own.
        return [
            (p.name, p.kind, p.name == "precenter" or p.default)
            for p in parameters
            if p.name != "size"
        ]

    assert listed(signal) == listed(scipy.signal)


def test_every_name_of_scipy_is_ours_or_borrowed():
    page = (Path(__file__).parents[2] / "docs" / "scipy.md").read_text()

    def named(title):
        return set(re.findall(r"`(\w+)`", page.partition(f"**{title}")[2].partition("\n\n")[0]))

    assert named("scipy's own") == set(SCIPY_NAMES)
    assert named("Ours") == set(signal.__all__) - set(SCIPY_NAMES)
    assert set(scipy.signal.__all__) - set(signal.__all__) == set()
    for module in (signal, dsp.host.signal):
        assert all(getattr(module, name) is getattr(scipy.signal, name) for name in SCIPY_NAMES)
        assert type(pickle.loads(pickle.dumps(sliding(module)))) is module.ShortTimeFFT
        assert type(pickle.loads(pickle.dumps(module.ZoomFFT(9, 0.5)))) is module.ZoomFFT


def test_a_name_that_a_later_scipy_gains_is_pointed_to(monkeypatch):
    monkeypatch.setattr(scipy.signal, "__all__", [*scipy.signal.__all__, "novel"])
    with pytest.raises(AttributeError, match=r"import that one from scipy\.signal"):
        _ = signal.novel


def test_importing_leaves_scipy_signal_for_later():
    assert run_python("import sys, jaxdsp.signal; print('scipy.signal' in sys.modules)") == "False"


PADDED = dsp.Padded(np.ones((2, 50)), [50, 40])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: signal.sosfilt(SOS, x, axis=2), "axis must be from -2 to 1, got 2"),
        (lambda x: signal.resample(PADDED, 9), "axis must be -1 for a Padded"),
        (lambda x: signal.lfilter(x, 1, x), "b must have one axis"),
        (lambda x: signal.lfilter(*BA, x, zi=np.ones(3)), "zi must have 2 axes"),
        (lambda x: signal.filtfilt(*BA, PADDED, method="gust"), "method must be 'pad'"),
        (lambda x: signal.savgol_filter(x, 51, 2), "window_length must be at most the 50"),
        (lambda x: signal.medfilt(x, (3, 4)), "kernel_size must be odd"),
        (
            lambda x: signal.medfilt(PADDED, (3, 3)),
            "kernel_size must be odd, for each of the last 1",
        ),
        (
            lambda x: signal.convolve(x, x.T, "valid"),
            "one of in1 and in2 must be at least as large",
        ),
        (lambda x: signal.fftconvolve(PADDED, x, axes=(0, 1)), "along time alone"),
        (lambda x: signal.periodogram(PADDED), "nfft must be given"),
        (lambda x: signal.czt(PADDED), "m must be given"),
        (lambda x: signal.resample(PADDED, 9, axis=-1, window="hann"), "must be left out"),
        (lambda x: signal.welch(x, nperseg=8, detrend=np.sum), "detrend must keep the shape"),
        (lambda x: signal.dlsim((*STATE_SPACE, 1), x), r"u must be an array of shape \(steps, 3\)"),
        (lambda x: signal.hilbert(1j * x), "x must be real"),
        (lambda x: signal.hilbert2(PADDED), "N must be given"),
        (lambda x: signal.lsim(STATE_SPACE, x, [0, 1]), r"U must be an array of shape \(2, 3\)"),
        (lambda x: signal.CZT(49)(x), "x must have 49 samples along axis, got 50"),
        (lambda x: signal.deconvolve(x, [1]), "signal must have 1 axis.*jax.vmap or a Padded"),
        (lambda x: signal.deconvolve(x[0], [0, 1]), "divisor must not start with 0"),
        (lambda x: signal.symiirorder1(x, 1, 0.99), "must outlast the filter's response, got 50"),
        (lambda x: signal.symiirorder2(x, 0.99, 1), "must outlast the filter's response, got 50"),
        (lambda x: signal.cspline1d(x, 1e-3), "lamb, unless it is 0, must be at least 0.0069"),
        (lambda x: signal.whittaker_henderson(x[0], weights=np.eye(50)[0]), "2 or more above 0"),
        (lambda x: signal.whittaker_henderson(x[0], order=9), "order must be from 1 to 8"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.ones((2, 50)))
