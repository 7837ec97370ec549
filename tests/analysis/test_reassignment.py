import jax
import librosa
import numpy as np
import pytest
from support import assert_close, error_db

import jaxdsp as dsp


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_fft": 401, "hop_length": 160, "center": False, "clip": False, "ref_power": 1e-3},
        {"n_fft": 512, "win_length": 300, "window": "blackman", "fill_nan": True},
        {"n_fft": 256, "reassign_times": False, "pad_mode": "reflect"},
        {"n_fft": 256, "reassign_frequencies": False, "center": False},
    ],
)
def test_it_is_librosas(speech, options, path):
    x = speech[20_000:50_000]
    found = jax.jit(lambda x: dsp.reassigned_spectrogram(x, 16000, **options))(x)
    expected = librosa.reassigned_spectrogram(x, sr=16000, **options)
    for ours, theirs in zip(map(np.asarray, found), expected, strict=True):
        assert (np.isnan(ours) == np.isnan(theirs)).mean() > 0.9999
        both = ~np.isnan(ours + theirs)
        assert error_db(ours[both], theirs[both]) < -80


def test_a_chirp_and_a_click_lie_on_their_lines():
    t = np.arange(8000) / 8000
    chirp, click = np.sin(2 * np.pi * (500 + 1000 * t) * t), 9.0 * (np.arange(8000) == 4321)
    found = dsp.reassigned_spectrogram(np.stack([chirp, click]), 8000, 256, center=False)
    hz, seconds, magnitudes = map(np.asarray, found)
    on_chirp, on_click = magnitudes > 0.3 * magnitudes.max((1, 2), keepdims=True)
    assert_close(hz[0][on_chirp], 500 + 2000 * seconds[0][on_chirp], 1e-3)
    np.testing.assert_allclose(seconds[1][on_click] * 8000, 4321, atol=0.51)
