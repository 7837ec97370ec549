import jax
import librosa
import numpy as np
import pytest
from support import assert_close, error_db, noise

import jaxdsp as dsp


@pytest.mark.parametrize(
    ("n_fft", "n_mels", "options"),
    [
        (2048, 128, {}),
        (400, 80, {"power": 1.0, "fmin": 50, "fmax": 7600}),
        (256, 128, {"htk": True, "norm": None}),  # Some of these filters are empty.
    ],
)
@pytest.mark.filterwarnings("ignore:Empty filters")
def test_its_bands_are_no_further_off_than_librosas(speech, n_fft, n_mels, options, path):
    shared = {"sr": 16000, "n_fft": n_fft, **options}
    M = librosa.feature.melspectrogram(y=speech[20_000:30_000], n_mels=n_mels, **shared)

    def residual(S):
        powers = np.asarray(S) ** options.get("power", 2)
        return error_db(librosa.feature.melspectrogram(S=powers, n_mels=n_mels, **shared), M)

    S = jax.jit(lambda M: dsp.mel_to_stft(M, 16000, n_fft, **options))(M)
    assert S.min() >= 0
    assert residual(S) <= min(residual(librosa.feature.inverse.mel_to_stft(M, **shared)), -40)


def test_the_level_does_not_matter(path):
    M = noise(20, 9) ** 2
    for level in (1e-12, 1e12):
        assert_close(
            dsp.mel_to_stft(level * M, 8000, 256, power=1.0) / level,
            dsp.mel_to_stft(M, 8000, 256, power=1.0),
        )


@pytest.mark.parametrize("option", [{"power": 0}, {"n_iter": -1}, {"fmin": -1}, {"n_fft": 0}])
def test_bad_arguments(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must"):
        dsp.mel_to_stft(np.ones((20, 9)), 8000, **option)
