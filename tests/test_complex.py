"""Complex signals and coefficients at the top level."""

import jax
import numpy as np
import pytest
import scipy.signal
from contract_table import BA, CASES, SOS, TURNED_SOS, fixed, values
from jax.test_util import check_grads
from support import assert_close, assert_trees_close, error_db, noise

import jaxdsp as dsp
from jaxdsp import stream

LINEAR = [
    *("fft.dct", "fft.idct", "frame", "overlap_add", "delta", "convolve", "fftconvolve"),
    *("correlate", "conv1d", "sosfilt", "lfilter", "lfilter[fir]", "sosfiltfilt", "filtfilt"),
    *("preemphasis", "deemphasis", "linear_recurrence", "allpole", "svf", "decimate", "cqt"),
    *("resample_poly", "resample", "resample[coprime]", "speed", "signal.savgol_filter"),
    *("mdct", "imdct", "pqmf", "ipqmf", "conv1d[groups]", "augment.speed[choice]"),
    *("augment.gain", "augment.reverb", "augment.equalize", "augment.speed"),
    *("delay_line", "wavelets.cwt", "wavelets.wavedec", "wavelets.waverec"),
    *(name for name in CASES if name.endswith("biquad")),
]
TURN = np.exp(0.7j * np.arange(5))


def baseband(*shape, seed=0):
    return noise(*shape, seed=seed, dtype=float) + 1j * noise(*shape, seed=seed + 1)


@pytest.mark.native
@pytest.mark.parametrize("name", LINEAR)
def test_a_linear_function_acts_on_each_part(name):
    case = (CASES | fixed(dsp.augment, jax.random.key(0)))[name]
    real, imag = case.input(2), case.input(2, seed=1)
    y, *parts = (values(case.fn(x)) for x in (real + 1j * imag, real, imag))
    assert y.dtype == np.complex64
    assert_close(y, np.asarray(parts[0]) + 1j * np.asarray(parts[1]))


def test_complex_baseband_has_scipys_values(path):
    x = np.exp(2j * np.pi * 0.01 * np.arange(2000)).astype(np.complex64)
    assert_close(dsp.sosfilt(SOS, x), scipy.signal.sosfilt(SOS, x))
    assert_close(dsp.resample_poly(x, 3, 7), scipy.signal.resample_poly(x, 3, 7))
    assert_trees_close(dsp.welch(x), scipy.signal.welch(x, return_onesided=False))


def by_sample(a, x):
    y = np.zeros(len(x) + len(a), complex)
    for n in range(len(x)):
        y[n] = x[n] - a[:, n] @ y[n - 1 - np.arange(len(a))]
    return y[: len(x)]


@pytest.mark.usefixtures("x64")
def test_complex_coefficients(path):
    x, h, a, s = baseband(600), baseband(40, seed=2), 0.2 * baseband(3, 600, seed=4), scipy.signal
    b_a = BA[0] * TURN, BA[1] * TURN
    expected = [
        *(s.correlate(x, h) for _ in range(3)),
        s.lfilter(*b_a, x.real),
        s.sosfiltfilt(TURNED_SOS, x),
        s.lfilter([1, 2j, 0], [2, 0.5j, 0.1], x),
        s.lfilter([1], [1, -0.9j], x),
        by_sample(a, x),
        by_sample(-a[:1], x.real),
        s.correlate(x, h.conj(), "valid")[None, ::2],
        s.freqz_sos(TURNED_SOS, 9, True)[1],
        s.lfilter_zi(*b_a),
        s.group_delay(b_a, [0.5, 1.0])[1],
    ]

    def ours(x, h, b_a, sos):
        return [
            *(dsp.correlate(x, h, method=m) for m in ("direct", "fft", "overlap-add")),
            dsp.lfilter(*b_a, x.real),
            dsp.sosfiltfilt(sos, x),
            dsp.biquad(x, 1, 2j, 0, 2, 0.5j, 0.1),
            dsp.deemphasis(x, coef=0.9j, zi=0),
            dsp.allpole(a, x),
            dsp.linear_recurrence(a[0], x.real),
            dsp.conv1d(x[None], h[None, None], stride=2),
            dsp.freqz_sos(sos, 9, True)[1],
            dsp.lfilter_zi(*b_a),
            dsp.group_delay(b_a, [0.5, 1.0])[1],
        ]

    for run in [jax.jit(ours)] + [ours] * (path == "native"):
        for actual, wanted in zip(run(x, h, b_a, TURNED_SOS), expected, strict=True):
            assert_close(actual, wanted, 1e-9)


def test_a_sharp_complex_filter_survives_single_precision(path):
    b, a = (c * np.exp(0.7j * np.arange(7)) for c in scipy.signal.butter(6, 0.02))
    x = baseband(3000).astype(np.complex64)
    assert error_db(jax.jit(lambda x: dsp.lfilter(b, a, x))(x), scipy.signal.lfilter(b, a, x)) < -90


@pytest.mark.usefixtures("x64")
def test_gradients_of_complex_signals_and_coefficients(path):
    def run(x, c):
        y = dsp.lfilter(c, [1, 0.2 * c[0], 0.1 * c[1]], dsp.convolve(x, c))
        return dsp.stft(dsp.resample_poly(y, 2, 3, window=c), 8)

    check_grads(jax.jit(run), (baseband(40), baseband(3, seed=2)), 1, eps=1e-6)


@pytest.mark.parametrize("n_fft", [16, 15])
def test_a_complex_stft_has_both_sides_and_inverts(n_fft, path):
    x = baseband(2, 200).astype(np.complex64)
    frames = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, [(0, 0), (n_fft // 2,) * 2]), n_fft, -1
    )
    expected = np.fft.fft(frames[:, ::4] * scipy.signal.get_window("hann", n_fft)).swapaxes(-1, -2)
    assert_close(X := dsp.stft(x, n_fft, 4), expected)
    assert_close(dsp.spectrogram(x, n_fft, 4, power=1.0), abs(expected))
    assert_close(dsp.istft(X, hop_length=4, length=200, onesided=False), x)
    assert_close(dsp.rms(x, 200, center=False), np.sqrt((abs(x) ** 2).mean(-1))[:, None, None])


def test_streams_take_complex_chunks():
    x, h = baseband(1000).astype(np.complex64), baseband(70, seed=2)
    parts = [stream.sosfilt(SOS), stream.sosfilt(TURNED_SOS), stream.resample(3, 2)]
    parts += [stream.convolve(h, block_size=32), stream.stft(16), stream.istft(16, onesided=False)]
    y = scipy.signal.sosfilt(np.concatenate([SOS, TURNED_SOS]), x)
    expected = np.convolve(dsp.resample(y, 3, 2), h)
    assert_close(stream.run(stream.chain(*parts), x, 300), expected, 1e-4)
    assert_close(stream.run(stream.convolve(h), x.real, 300), np.convolve(x.real, h))
    with pytest.raises(TypeError, match="chunk must be real unless init is given a complex dtype"):
        parts[0].step(parts[0].init(), x)
