import math

import librosa
import numpy as np
import pytest
from support import assert_close, error_db, noise

import jaxdsp as dsp


def test_hpss_matches_librosa(recordings):
    for x, _ in recordings.values():
        x = x[:40_000]
        for ours, theirs in zip(dsp.hpss(x), librosa.effects.hpss(x), strict=True):
            assert error_db(ours, theirs) < -100


@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": (9, 4), "margin": (1.5, 3), "power": 1.0},
        {"kernel_size": 5, "mask": True},
        {"kernel_size": 5, "power": math.inf},
    ],
)
def test_hpss_spectrogram_matches_librosa(options):
    S = noise(40, 50) ** 2
    S[:, 20:35] = 0
    expected = librosa.decompose.hpss(S, **options)
    for ours, theirs in zip(dsp.hpss_spectrogram(S, **options), expected, strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize(
    "options", [{}, {"top_db": 20}, {"top_db": 30, "ref": 1.0, "hop_length": 100}]
)
def test_trim_matches_librosa(recordings, options):
    for x, _ in recordings.values():
        x = np.pad(np.resize(x, 100_000), (7000, 9000))
        expected, interval = librosa.effects.trim(x, **options)
        y, index = dsp.trim(x, return_index=True, **options)
        np.testing.assert_array_equal(index, interval)
        np.testing.assert_array_equal(y.unpad()[0], expected)


def test_channels_are_trimmed_together_only_on_request():
    x = np.zeros((2, 30_000), np.float32)
    x[0, 5000:9000] = x[1, 15_000:20_000] = 1
    together = librosa.effects.trim(x)[0]
    np.testing.assert_array_equal(dsp.trim(x, channels=True).unpad()[0], together)
    np.testing.assert_array_equal(dsp.trim(dsp.Padded(x, 30_000)).unpad()[0], together)
    for row, clip in zip(dsp.trim(x).unpad(), x, strict=True):
        np.testing.assert_array_equal(row, librosa.effects.trim(clip)[0])
    assert dsp.trim(x, ref=1e6).lengths.tolist() == [0, 0]


@pytest.mark.parametrize("mu", [255, 15, 100])
def test_mu_law_matches_librosa(mu):
    x = np.append(np.clip(0.3 * noise(20_000), -1, 1), np.float32(0))
    codes = librosa.mu_compress(x, mu=mu)
    misses = np.asarray(dsp.mu_compress(x, mu=mu)) - codes
    assert abs(misses).max() <= 1
    assert misses.astype(bool).mean() < 1e-3
    assert_close(dsp.mu_expand(codes, mu=mu), librosa.mu_expand(codes, mu=mu))
    smooth = dsp.mu_compress(x, mu=mu, quantize=False)
    assert_close(smooth, librosa.mu_compress(x, mu=mu, quantize=False))
    assert_close(dsp.mu_expand(smooth, mu=mu, quantize=False), x)


def test_mu_law_codes_saturate():
    assert dsp.mu_compress([-3.0, 3.0]).tolist() == [-128, 127]
