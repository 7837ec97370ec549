import jax
import librosa
import numpy as np
import pytest
import scipy.signal as ss
from jax.test_util import check_grads
from support import assert_close, error_db, nan_padded, noise, tone

import jaxdsp as dsp

SOS, BA = ss.cheby1(5, 1, 0.3, output="sos"), ss.cheby1(5, 1, 0.3)
CLIPS = [noise(n, seed=n, dtype=float) + 3 for n in (1300, 64, 301)]

ACCURACY_TABLE = {
    "low-pass 1 kHz": ss.butter(2, 1000, fs=48000, output="sos"),
    "low-pass 20 Hz": ss.butter(2, 20, fs=48000, output="sos"),
    "high-pass 20 Hz": ss.butter(2, 20, "high", fs=48000, output="sos"),
    "notch 50 Hz": ss.tf2sos(*ss.iirnotch(50, 30, fs=48000)),
    "Butterworth 8": ss.butter(8, 50, fs=48000, output="sos"),
    "band-pass": ss.butter(5, [49, 51], "band", fs=48000, output="sos"),
}


def assert_rows(ours, theirs, tolerance=1e-9):
    for actual, clip in zip(ours(dsp.Padded(*nan_padded(CLIPS, 1301))).unpad(), CLIPS, strict=True):
        assert_close(actual, theirs(clip), tolerance)


@pytest.mark.parametrize("name", ACCURACY_TABLE)
def test_float32_error_is_15_db_below_scipys(name, path):
    sos, x = ACCURACY_TABLE[name], noise(441000)
    exact = ss.sosfilt(sos, x)
    assert (
        error_db(dsp.sosfilt(sos, x), exact)
        < error_db(ss.sosfilt(sos.astype(np.float32), x), exact) - 15
    )


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.usefixtures("x64")
def test_a_sweep_of_designs_orders_states_and_axes(seed):
    rng = np.random.default_rng(seed)
    btype = ["lowpass", "highpass", "bandpass", "bandstop"][seed % 4]
    Wn = (
        rng.uniform(0.15, 0.85) if seed % 4 < 2 else [rng.uniform(0.2, 0.4), rng.uniform(0.55, 0.8)]
    )
    family = ["butter", "cheby1", "cheby2", "ellip", "bessel"][seed % 5]
    sos = ss.iirfilter(
        rng.integers(1, 8 if seed % 4 < 2 else 5), Wn, 1, 40, btype, ftype=family, output="sos"
    )
    b, a = ss.sos2tf(sos)
    batch = [(), (3,), (2, 1, 2)][seed % 3]
    x = rng.standard_normal((*batch, 700))
    for name, args, zi in (
        ("sosfilt", (sos,), (len(sos), *batch, 2)),
        ("lfilter", (2 * b, 2 * a), (*batch, len(a) - 1)),
    ):
        zi = rng.standard_normal(zi)
        for actual, expected in zip(
            getattr(dsp, name)(*args, x, zi=zi), getattr(ss, name)(*args, x, zi=zi), strict=True
        ):
            assert_close(actual, expected, 1e-9)
    assert_close(dsp.filtfilt(b, a, x), ss.filtfilt(b, a, x), 1e-9)
    assert_close(dsp.lfilter_zi(b, a), ss.lfilter_zi(b, a), 1e-9)
    assert_close(dsp.sosfilt_zi(sos), ss.sosfilt_zi(sos), 1e-9)


@pytest.mark.parametrize(
    "options", [{}, {"padtype": "even", "padlen": 63}, {"padtype": "constant"}, {"padtype": None}]
)
@pytest.mark.usefixtures("x64")
def test_zero_phase_edges_at_each_true_end(options, path):
    assert_rows(
        lambda x: dsp.sosfiltfilt(SOS, x, **options), lambda x: ss.sosfiltfilt(SOS, x, **options)
    )
    traced = jax.jit(lambda b, a, x: dsp.filtfilt(b, a, x, **options))
    assert_rows(lambda x: traced(*BA, x), lambda x: ss.filtfilt(*BA, x, **options))


def test_filtfilt_of_a_filter_that_float32_would_make_unstable(path):
    x = tone(440, 0.5, 16000).astype(np.float32)
    y = dsp.filtfilt(*ss.butter(5, 48, "high", fs=16000), x)
    assert np.isfinite(y).all()
    assert_close(y[4000:12000], x[4000:12000])


def test_filtfilt_edges(path):
    b, a = ss.butter(3, 0.1, "high")
    np.testing.assert_allclose(dsp.filtfilt(b, a, np.ones(100)), 0, atol=1e-6)
    with pytest.raises(ValueError, match="longer than padlen, which is 12; got 12"):
        dsp.filtfilt(b, a, np.ones(12))
    short = dsp.filtfilt(b, a, dsp.Padded(noise(20), 8)).unpad()[0]
    assert_close(short, ss.filtfilt(b, a, noise(20)[:8], padlen=7))


@pytest.mark.usefixtures("x64")
def test_gradients_across_tiles_and_in_both_directions():
    x, weights = noise(2, 4500, dtype=float), noise(2, 4500, seed=1, dtype=float)
    loss = jax.jit(
        lambda sos, x: (weights * dsp.sosfiltfilt(sos, dsp.Padded(x, [4500, 2113])).data).sum()
    )
    check_grads(loss, (SOS, x), 1, eps=1e-7)


@pytest.mark.parametrize(
    "options", [{}, {"worN": 3, "whole": True}, {"worN": [1.0, 30.5], "fs": 100}]
)
def test_responses(options):
    for actual, expected in zip(dsp.freqz(*BA, **options), ss.freqz(*BA, **options), strict=True):
        assert_close(actual, expected, 1e-10)
    assert_close(
        jax.jit(lambda b, a: dsp.freqz(b, a, **options)[1])(*BA), ss.freqz(*BA, **options)[1], 1e-4
    )
    assert_close(dsp.freqz_sos(SOS, **options)[1], ss.freqz_sos(SOS, **options)[1], 1e-10)
    assert_close(
        dsp.freqz([1, 2], worN=5, include_nyquist=True),
        ss.freqz([1, 2], worN=5, include_nyquist=True),
    )


def test_group_delay():
    w = np.linspace(0, 2, 30)
    for system in (BA, dsp.Sections.from_sos(SOS)):
        assert_close(dsp.group_delay(system, w)[1], ss.group_delay(BA, w)[1], 1e-7)


@pytest.mark.parametrize(
    "options",
    [
        {"n": 5},
        {"zero_phase": False},
        {"ftype": "fir"},
        {"ftype": "fir", "n": 13, "zero_phase": False},
    ],
)
@pytest.mark.usefixtures("x64")
def test_decimate(options, path):
    assert_rows(lambda x: dsp.decimate(x, 3, **options), lambda x: ss.decimate(x, 3, **options))


@pytest.mark.parametrize(
    ("up", "down", "options"),
    [
        (160, 441, {}),
        (6, 4, {"padtype": "mean"}),
        (1, 5, {"padtype": "line", "window": np.hanning(12)}),
        (7, 3, {"padtype": "reflect", "window": "hamming"}),
        (2, 3, {"cval": 2.0}),
        (2000, 1999, {"padtype": "edge"}),
    ],
)
@pytest.mark.usefixtures("x64")
def test_resample_poly(up, down, options, path):
    assert_rows(
        lambda x: dsp.resample_poly(x, up, down, **options),
        lambda x: ss.resample_poly(x, up, down, **options),
    )


def test_resample_poly_of_integers(path):
    y = dsp.resample_poly(np.array([0, 100, 200, 300, 200, 100, 0], np.int16), 2, 1)
    assert_close(y[:5], [0, 46.80951, 100.05175, 144.70937, 200.10349], 1e-6)


@pytest.mark.parametrize("name", ["preemphasis", "deemphasis"])
@pytest.mark.parametrize("zi", [None, 0.5])
@pytest.mark.usefixtures("x64")
def test_emphasis_is_librosas(name, zi):
    ours, x = getattr(dsp, name), CLIPS[0]
    assert_rows(
        lambda x: ours(x, coef=0.9, zi=zi),
        lambda x: getattr(librosa.effects, name)(x, coef=0.9, zi=zi),
    )
    first, state = ours(x[:50], zi=zi, return_zf=True)
    assert_close(np.concatenate([first, ours(x[50:], zi=state)]), ours(x, zi=zi), 1e-12)
