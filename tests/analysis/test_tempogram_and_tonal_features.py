"""The tolerances here are the ones that docs/analysis.md states."""

import jax
import librosa
import numpy as np
import pytest
from support import assert_close, error_db, noise

import jaxdsp as dsp


@pytest.mark.native
def test_on_every_recording(recordings):
    for x, rate in recordings.values():
        x = np.resize(x, 150_000)
        for name, bound in (("tempogram", -100), ("tonnetz", -65), ("chroma_cens", -45)):
            expected = getattr(librosa.feature, name)(y=x, sr=rate)
            assert error_db(getattr(dsp, name)(x, rate), expected) < bound, name

        # All of the last one's error is from values at the edge of a step.
        bare = {"win_len_smooth": None, "norm": None}
        steps = dsp.chroma_cens(x, rate, **bare) - librosa.feature.chroma_cens(y=x, sr=rate, **bare)
        assert 4 * abs(steps).sum() <= steps.size / 1000


@pytest.mark.parametrize(
    "options",
    [
        {"win_length": 33, "norm": 2, "window": "boxcar"},
        {"win_length": 50, "norm": None, "center": False},
        {"win_length": 1},
        {"norm": 1},
    ],
)
def test_a_jitted_tempogram_of_an_envelope(options, path):
    e = noise(2, 120) ** 2
    found = jax.jit(lambda e: dsp.tempogram(onset_envelope=e, **options))(e)
    assert_close(found, librosa.feature.tempogram(onset_envelope=e, **options))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"win_len_smooth": None, "norm": 1},
        {"win_len_smooth": 8, "smoothing_window": "hamming", "norm": None, "fmin": 110},
    ],
)
def test_jitted_features_of_given_magnitudes(options, path):
    C = noise(2, 72, 60) ** 4
    cens = jax.jit(lambda C: dsp.chroma_cens(C=C, **options))(C)
    assert_close(cens, librosa.feature.chroma_cens(C=C, **options))
    assert_close(dsp.tonnetz(chroma=C[:, :24]), librosa.feature.tonnetz(chroma=C[:, :24]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.tempogram(x, 8000, win_length=0), "win_length must"),
        (lambda x: dsp.tempogram(x), "sample_rate must"),
        (lambda x: dsp.chroma_cens(x, 22050, win_len_smooth=0), "win_len_smooth must"),
        (lambda x: dsp.tonnetz(x, 22050, chroma=np.ones((12, 9))), "chroma"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(noise(9000))
