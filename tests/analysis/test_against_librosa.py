"""The tolerances here are the ones that docs/analysis.md states."""

import librosa
import numpy as np
import pytest
from support import assert_close, error_db, noise, tone

import jaxdsp as dsp


@pytest.fixture(scope="module")
def clips(recordings):
    """Every recording, at one length and so one compilation for each rate."""
    return [(np.resize(x, 150_000), rate) for x, rate in recordings.values()]


def agreement(actual, expected, rtol):
    assert actual.shape == expected.shape
    return np.isclose(actual, expected, rtol=rtol, atol=0).mean()


@pytest.mark.parametrize("options", [{}, {"frame_length": 401, "hop_length": 160, "center": False}])
def test_rms_and_zero_crossings(clips, options):
    for x, _ in clips:
        assert_close(dsp.rms(x, **options), librosa.feature.rms(y=x, **options))
        expected = librosa.feature.zero_crossing_rate(x, **options)
        assert_close(dsp.zero_crossing_rate(x, **options), expected, 1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("spectral_centroid", {}),
        ("spectral_centroid", {"n_fft": 401, "hop_length": 100, "pad_mode": "reflect"}),
        ("spectral_bandwidth", {}),
        ("spectral_bandwidth", {"p": 1.5, "norm": False}),
    ],
)
def test_moments(clips, name, options, path):
    for x, rate in clips:
        expected = getattr(librosa.feature, name)(y=x, sr=rate, **options)
        assert_close(getattr(dsp, name)(x, rate, **options), expected, 1e-3)


def test_rolloff_and_flatness(clips):
    for x, rate in clips:
        expected = librosa.feature.spectral_rolloff(y=x, sr=rate)
        assert agreement(dsp.spectral_rolloff(x, rate), expected, 1e-6) >= 0.99
        np.testing.assert_allclose(dsp.spectral_rolloff(x, rate), expected, atol=1.01 * rate / 2048)
        assert_close(dsp.spectral_flatness(x), librosa.feature.spectral_flatness(y=x), 1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"lag": 2, "max_size": 4, "detrend": True}, {"center": False, "n_mels": 40}]
)
def test_onset_strength(clips, options):
    for x, rate in clips:
        expected = librosa.onset.onset_strength(y=x, sr=rate, **options)
        assert_close(dsp.onset_strength(x, rate, **options), expected, 1e-4)


@pytest.mark.parametrize("options", [{}, {"frame_length": 1001, "trough_threshold": 0.3}])
def test_yin(clips, options, path):
    for x, rate in clips:
        expected = librosa.yin(x.astype(float), sr=rate, fmin=65, fmax=1000, **options)
        assert agreement(dsp.yin(x, rate, fmin=65, fmax=1000, **options), expected, 1e-3) >= 0.98


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tuning": 0.2, "norm": 2, "n_chroma": 24},
        {"norm": None, "octwidth": None, "base_c": False},
    ],
)
def test_chroma(clips, options):
    for x, rate in clips:
        expected = librosa.feature.chroma_stft(y=x, sr=rate, **options)
        assert_close(dsp.chroma_stft(x, rate, **options), expected, 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hop_length": 200, "fmin": 110, "n_bins": 100, "bins_per_octave": 24, "tuning": 0.3},
        {
            "fmin": 150,
            "n_bins": 30,
            "scale": False,
            "norm": 2,
            "window": "hamming",
            "filter_scale": 0.5,
        },
        {"fmin": 200, "n_bins": 36, "sparsity": 0.0, "pad_mode": "reflect", "hop_length": 441},
    ],
)
def test_cqt(clips, options):
    for x, rate in clips:
        frames = 1 + len(x) // options.get("hop_length", 512)
        expected = librosa.cqt(x, sr=rate, **options)[:, :frames]
        assert error_db(dsp.cqt(x, rate, **options), expected) < -60


@pytest.mark.skipif(librosa.__version__ < "1", reason="earlier releases cut into the second octave")
def test_cqt_up_to_nyquist(clips):
    for x, rate in clips:
        options = {"n_bins": 72, "fmin": 0.47 * rate / 2 ** (71 / 12)}
        assert error_db(dsp.cqt(x, rate, **options), librosa.cqt(x, sr=rate, **options)) < -70


def test_cqt_on_the_portable_path(clips, path):
    x, rate = clips[0]
    assert error_db(dsp.cqt(x, rate), librosa.cqt(x, sr=rate)) < -70


def test_each_row_has_its_own_tuning():
    x = np.stack([tone(hz, 1, 22050, 22050) for hz in (440, 450)])
    for row, clip in zip(dsp.chroma_stft(x, 22050), x, strict=True):
        assert_close(row, librosa.feature.chroma_stft(y=clip, sr=22050), 1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.cqt(x, 8000), "n_bins must keep the filters below 4000 Hz, got 84"),
        (lambda x: dsp.cqt(x, 16000, 1, fmin=1e-3), "filters may hold"),
        (lambda x: dsp.yin(x, 16000, fmin=5, fmax=400), "fmin must be above 7.8"),
        (lambda x: dsp.yin(x, 16000, fmin=50, fmax=9000), "fmax must be from 0 to 8000"),
        (lambda x: dsp.rms(x, 0), "frame_length must be from 1"),
        (lambda x: dsp.spectral_rolloff(x, 16000, roll_percent=85), "roll_percent must be from 0"),
        (lambda x: dsp.chroma_stft(x, 16000, tuning=[0, 1]), "tuning must be one number"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(4000))
