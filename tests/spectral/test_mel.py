import librosa
import numpy as np
import pytest
from support import assert_close, error_db, noise

import jaxdsp as dsp

pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("htk", [False, True])
@pytest.mark.parametrize("norm", ["slaney", None, 1, 2, np.inf])
@pytest.mark.parametrize(
    ("rate", "n_fft", "fmin", "fmax"), [(22050, 2048, 0, None), (16000, 401, 60, 7600)]
)
def test_filters_match_librosa(htk, norm, rate, n_fft, fmin, fmax):
    options = {"n_mels": 40, "fmin": fmin, "fmax": fmax, "htk": htk, "norm": norm, "dtype": float}
    expected = librosa.filters.mel(sr=rate, n_fft=n_fft, **options)
    assert_close(dsp.mel_filters(rate, n_fft, **options), expected, 1e-11)


def test_recordings_match_librosa(recordings, path):
    for x, rate in recordings.values():
        expected = librosa.feature.melspectrogram(y=x.astype(float), sr=rate, dtype=float)
        assert error_db(dsp.melspectrogram(x, rate), expected) < -125


def test_magnitude_mels(path):
    options = {"n_fft": 512, "hop_length": 100, "n_mels": 30, "htk": True, "norm": None, "power": 1}
    expected = librosa.feature.melspectrogram(y=noise(2, 3000), sr=8000, **options)
    assert_close(dsp.melspectrogram(noise(2, 3000), 8000, **options), expected)


def test_empty_filters_warn_and_keep_the_log_finite(path):
    with pytest.warns(UserWarning, match=r"\[0, 3, 6, 13\] are empty") as caught:
        mel = dsp.melspectrogram(noise(1600), 16000, 400, htk=True)
    assert caught[0].filename == __file__
    assert np.isfinite(dsp.power_to_db(mel)).all()


def test_changing_the_filters_does_not_change_later_calls():
    dsp.mel_filters(16000, 512, n_mels=20)[:] = 0
    assert dsp.mel_filters(16000, 512, n_mels=20).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_mels": 0}, "n_mels must be from 1"),
        ({"n_mels": 10**9}, "n_mels must be from 1"),
        ({"fmin": 9000}, r"fmin must be below fmax \(8000\), got 9000"),
        ({"fmin": -1}, "fmin must be at least 0"),
        ({"norm": "area"}, "norm must be one of"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        dsp.mel_filters(16000, 400, **options)
