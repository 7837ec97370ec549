"""Signals that are tiny, huge or short keep their scale."""

import jax
import numpy as np
import pytest
import scipy.signal
from contract_table import CASES
from support import assert_close, nan_padded, noise, tone

import jaxdsp as dsp

# The power of the signal's amplitude that each result has.
DEGREES = {"rms": 1, "spectrogram": 1, "lpc": 0, "signal.coherence": 0, "signal.envelope": 1}
LINEAR = [
    *("stft", "istft", "hilbert", "cqt", "sosfiltfilt", "lfilter", "svf", "fftconvolve"),
    *("mdct", "imdct", "pqmf", "ipqmf", "rms[S]", "icqt", "mel_to_stft", "delay_line"),
    *("wavelets.cwt", "wavelets.wavedec"),
    *("resample", "decimate", "envelope", "signal.savgol_filter", "signal.detrend", "signal.stft"),
]


@pytest.mark.parametrize("name", DEGREES)
def test_magnitudes_and_their_gradients(name, path):
    case, degree = CASES[name], DEGREES[name]
    amplitudes = np.float32([1, 1e-21, 1e-28, 1e21])[:, None]
    x, weights = (
        case.input() * amplitudes,
        (amplitudes**-degree)[..., None] if name in ("rms", "spectrogram") else amplitudes**-degree,
    )
    y, pull = jax.vjp(case.fn, x)
    slopes = np.asarray(pull(np.ones_like(y))[0]) * amplitudes ** (1 - degree)
    for results in (np.asarray(y) * weights, np.asarray(case.fn(x)) * weights, slopes):
        assert_close(results, np.broadcast_to(results[0], results.shape), 1e-4)


@pytest.mark.native
@pytest.mark.parametrize("name", LINEAR)
def test_linear_functions(name):
    case = CASES[name]
    assert_close(
        np.asarray(case.fn(case.input() * np.float32(1e-21))) * 1e21, case.fn(case.input())
    )


def test_rms_of_strain_is_the_closed_form():
    assert_close(dsp.rms(tone(1000, 1e-21, 4096), center=False), np.full((1, 5), 1e-21 / 2**0.5))


@pytest.mark.parametrize("order", [8, 16, 32])
def test_the_prediction_of_a_pure_tone_is_stable(order, path):
    tones = np.float32([tone(hz, 0.5, 2048) for hz in (1000, 50, 440, 997, 4000, 7900)])
    assert (
        max(abs(np.roots(a)).max() for a in np.asarray(dsp.lpc(tones, order=order), float)) < 1.0005
    )


def test_the_density_of_a_short_clip_integrates_to_its_power(path):
    hz, density = dsp.welch(tone(1000, 1, 100), 16000, nperseg=256)
    assert density.sum() * hz[1] == pytest.approx(0.5, 0.01)


@pytest.mark.parametrize("detrend", ["constant", "linear"])
def test_a_short_row_is_one_segment_of_its_own_length(detrend, path):
    clips = [3 + noise(n, seed=n) for n in (700, 256, 255, 100, 7)]
    _, rows = dsp.welch(dsp.Padded(*nan_padded(clips, 700)), detrend=detrend)
    for row, x in zip(rows, clips, strict=True):
        expected = scipy.signal.welch(x, nperseg=min(len(x), 256), nfft=256, detrend=detrend)[1]
        assert_close(row, expected, 1e-4)
