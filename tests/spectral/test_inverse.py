import jax
import librosa
import numpy as np
import pytest
from support import assert_close, error_db, nan_padded, noise

import jaxdsp as dsp


@pytest.mark.parametrize(
    ("n_fft", "hop", "options"),
    [
        (512, 128, {}),
        (401, 100, {"win_length": 333}),
        (64, 64, {"window": "hamming", "center": False}),
        (50, 1, {}),
        (16, 23, {"window": "boxcar"}),
    ],
)
@pytest.mark.usefixtures("x64")
def test_arbitrary_spectra_invert_as_in_librosa(n_fft, hop, options, path):
    spectra = [noise(n_fft // 2 + 1, 2 * n, dtype=float).view(complex) for n in (700, 19, 2)]
    result = dsp.istft(dsp.Padded(*nan_padded(spectra, 701)), n_fft, hop, **options)
    for actual, X in zip(result.unpad(), spectra, strict=True):
        assert_close(actual, librosa.istft(X, n_fft=n_fft, hop_length=hop, **options), 1e-10)


def test_a_padded_round_trip_restores_each_length(path):
    x = dsp.Padded(*nan_padded([noise(999), noise(130)], 999))
    y = jax.jit(lambda x: dsp.istft(dsp.stft(x, 128), length=x.lengths))(x)
    for actual, expected in zip(y.unpad(), x.unpad(), strict=True):
        assert_close(actual, expected)


def test_an_inverse_shorter_than_asked(path):
    x = noise(3519)
    y = np.asarray(dsp.istft(dsp.stft(x, 512, 320), 512, 320, length=3519))
    assert y.shape == (3519,)
    assert_close(y[:3400], x[:3400])
    assert_close(y[:3456], x[:3456], 1e-2)
    assert not y[3456:].any()


def test_windows_that_sum_to_zero(path):
    def round_trip(x):
        return dsp.istft(dsp.stft(x, 40, 40, center=False), 40, 40, center=False)

    x = noise(120)
    assert_close(round_trip(x), np.where(np.arange(120) % 40, x, 0), 1e-4)
    assert np.isfinite(jax.grad(lambda x: round_trip(x).sum())(x)).all()


def test_the_gain_is_one_at_the_edges_too(path):
    x, options = np.sin(np.arange(2048) / 100), {"window": "boxcar", "center": False}
    assert_close(dsp.istft(dsp.stft(x, 512, 128, **options), 512, 128, **options), x)


@pytest.mark.usefixtures("x64")
def test_the_window_may_be_learned(check_derivatives):
    X = noise(5, 12, dtype=float).view(complex)
    args = X, 1 + noise(9, dtype=float) ** 2
    check_derivatives(lambda X, w: dsp.istft(X, 9, 3, window=w, length=14), args, every_mode=True)


@pytest.mark.usefixtures("x64")
def test_griffinlim_follows_librosa(recordings, path):
    S = np.abs(
        librosa.stft(recordings["198-209-0000.hq.ogg"][0][16000:32000].astype(float), n_fft=512)
    )
    assert_close(dsp.griffinlim(S, n_iter=5), librosa.griffinlim(S, n_iter=5, init=None), 1e-6)
    assert (
        error_db(dsp.spectrogram(dsp.griffinlim(S, key=jax.random.key(0)), 512, power=1), S) < -18
    )


def test_bad_arguments():
    with pytest.raises(ValueError, match="X must have 201 bins for n_fft=400, got 9"):
        dsp.istft(np.ones((9, 4)), 400)
    with pytest.raises(ValueError, match="length must be a concrete integer"):
        dsp.istft(np.ones((9, 4)), length=[3, 4])
