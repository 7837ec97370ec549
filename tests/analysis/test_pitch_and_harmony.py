"""The tolerances here are the ones that docs/analysis.md states."""

import jax
import librosa
import numpy as np
import pytest
from support import error_db, nan_padded, noise, tone

import jaxdsp as dsp

# Before 1.0, librosa allows every transition.
AS_INSTALLED = {} if librosa.__version__ >= "1" else {"transition_min_prob": None}


def assert_same_track(found, expected):
    (f0, voiced, chance), (their_f0, their_voiced, their_chance) = map(np.asarray, found), expected
    assert (voiced == their_voiced).mean() >= 0.98
    both = voiced & their_voiced
    assert both.any()
    assert abs(1200 * np.log2(f0[both] / their_f0[both])).max() <= 10.01
    assert abs(chance - their_chance).mean() < 1e-3


@pytest.mark.native
def test_pyin_on_every_recording(recordings):
    for x, rate in recordings.values():
        options = {"fmin": 65, "fmax": 1050}
        found = dsp.pyin(x, rate, **options, **AS_INSTALLED)
        assert_same_track(found, librosa.pyin(x, sr=rate, **options))
        assert np.array_equal(np.isnan(found[0]), ~np.asarray(found[1]))


@pytest.mark.parametrize(
    "options",
    [
        {"resolution": 0.25},
        {
            **{"frame_length": 1001, "hop_length": 160, "center": False, "resolution": 0.5},
            **{"n_thresholds": 30, "beta_parameters": (2, 8), "boltzmann_parameter": 0.7},
            **{"switch_prob": 0.1, "no_trough_prob": 0.2, "max_transition_rate": 50},
        },
    ],
)
def test_pyin_of_a_jitted_batch_with_lengths(recordings, options, path):
    speech = [x for x, rate in recordings.values() if rate == 16000]
    clips, options = [speech[0][:70_000], speech[1][:45_001]], {"fmin": 70, "fmax": 420, **options}
    track = jax.jit(lambda x: dsp.pyin(x, 16000, **options, **AS_INSTALLED))
    found = [result.unpad() for result in track(dsp.Padded(*nan_padded(clips, 70_003)))]
    for x, *row in zip(clips, *found, strict=True):
        assert_same_track(row, librosa.pyin(x, sr=16000, **options))


def test_the_voicing_can_change_however_wide_the_transitions():
    # At 8 kHz every change of voicing is less likely than `transition_min_prob`.
    x = np.pad(tone(200, 0.5, 16000, 8000), 16000)
    f0, voiced, _ = dsp.pyin(x, 8000, fmin=50, fmax=800, fill_na=-1)
    assert np.asarray(voiced)[[10, 47, 85]].tolist() == [False, True, False]
    np.testing.assert_allclose(np.asarray(f0)[[10, 47]], [-1, 200], rtol=1e-5)


def test_a_nan_spoils_its_own_frames_and_the_whole_track(path):
    x = tone(200, 0.5, 16000)
    x[8000] = np.nan
    touched = np.isin(np.arange(32), [14, 15, 16, 17])
    f0, voiced, chance = dsp.pyin(x, 16000, fmin=100, fmax=400, fill_na=None)
    for result in (chance, dsp.yin(x, 16000, fmin=100, fmax=400)):
        np.testing.assert_array_equal(np.isnan(result), touched)
    assert np.isnan(f0).all()
    assert not voiced.any()


@pytest.fixture(scope="module")
def clips(recordings):
    return [(np.resize(x, 150_000), rate) for x, rate in recordings.values()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tuning": 0.3, "norm": 2, "bins_per_octave": None, "fmin": 110, "n_octaves": 5},
        {"n_chroma": 24, "bins_per_octave": 48, "norm": None, "threshold": None, "hop_length": 384},
    ],
)
def test_chroma_cqt(clips, options):
    for x, rate in clips:
        found = dsp.chroma_cqt(x, rate, **options)
        expected = librosa.feature.chroma_cqt(y=x, sr=rate, **options)
        assert error_db(found, expected[:, : found.shape[-1]]) < -50


def test_chroma_cqt_follows_each_rows_tuning_under_jit(path):
    chord = [sum(tone(k * hz, 0.2, 30000, 22050) for k in (1, 1.5, 2)) for hz in (440, 443.5)]
    clips = [np.float32(chord[0]), np.float32(chord[1][:20000])]
    found = jax.jit(lambda x: dsp.chroma_cqt(x, 22050))(dsp.Padded(*nan_padded(clips, 30001)))
    for row, x in zip(found.unpad(), clips, strict=True):
        assert error_db(row, librosa.feature.chroma_cqt(y=x)) < -50


@pytest.mark.parametrize(
    "options", [{}, {"n_fft": 401, "fmin": 300, "n_bands": 3, "quantile": 0.2, "linear": True}]
)
def test_spectral_contrast(clips, options, path):
    for x, rate in clips:
        expected = librosa.feature.spectral_contrast(y=x, sr=rate, **options)
        # Where a codec has left nothing, single precision makes a valley of its own rounding.
        assert error_db(dsp.spectral_contrast(x, rate, **options), expected) < -35
        with jax.enable_x64():
            assert error_db(dsp.spectral_contrast(np.float64(x), rate, **options), expected) < -100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.pyin(x, 8000, fmin=50, fmax=400, resolution=0), "resolution must be from"),
        (lambda x: dsp.pyin(x, 8000, fmin=50, fmax=400, beta_parameters=2), "must be two numbers"),
        (lambda x: dsp.pyin(x, 8000, fmin=50, fmax=400, switch_prob=2), "switch_prob must be"),
        (lambda x: dsp.chroma_cqt(x, 8000), "n_octaves must keep the filters below 4000 Hz, got 7"),
        (lambda x: dsp.chroma_cqt(x, 22050, bins_per_octave=30), "a multiple of n_chroma"),
        (lambda x: dsp.chroma_cqt(x, 22050, 1, fmin=0.01), "filters may hold"),
        (lambda x: dsp.spectral_contrast(x, 8000), "n_bands must let the last band start below"),
        (lambda x: dsp.spectral_contrast(x, 16000, 32), "fmin must be at least a bin's width"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise(4000))
