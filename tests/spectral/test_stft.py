import jax
import jax.numpy as jnp
import librosa
import numpy as np
import pytest
from support import assert_close, error_db, nan_padded, noise, tone

import jaxdsp as dsp

pytestmark = [pytest.mark.cuda, pytest.mark.filterwarnings("ignore:n_fft=.* is too large")]


def test_recordings_match_librosa(recordings, path):
    clips = [x for x, _ in recordings.values()]
    batch = dsp.Padded(*nan_padded(clips, max(map(len, clips)) + 1))
    for actual, x in zip(dsp.stft(batch).unpad(), clips, strict=True):
        assert error_db(actual, librosa.stft(x.astype(float))) < -130


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.usefixtures("x64")
def test_random_framings_match_numpy_padding_and_librosa(seed, path):
    rng = np.random.default_rng(seed)
    n_fft = int(rng.integers(1, 200))
    options = {
        "n_fft": n_fft,
        "hop_length": int(rng.choice([1, 3, n_fft, rng.integers(1, 2 * n_fft + 1)])),
        "win_length": int(rng.integers(1, n_fft + 1)),
        "window": ["hann", "hamming", ("kaiser", 5.0), 3.0, np.bartlett][seed % 5],
    }
    mode, center = ["constant", "reflect", "symmetric", "edge"][seed % 4], seed % 6 > 0
    clips = [noise(2, n, seed=n, dtype=float) for n in (1, 2, n_fft // 3 + 1, n_fft, 700)]
    batch = dsp.stft(dsp.Padded(*nan_padded(clips, 701)), center=center, pad_mode=mode, **options)
    for actual, x in zip(batch.unpad(), clips, strict=True):
        x = np.pad(x, [(0, 0), (center * (n_fft // 2),) * 2], mode)
        if x.shape[-1] < n_fft:
            assert actual.shape == (2, n_fft // 2 + 1, 0)
        else:
            assert_close(actual, librosa.stft(x, center=False, **options), 1e-12)


@pytest.mark.parametrize(("n_fft", "hop"), [(401, 160), (16000, 4000), (44100, 30000), (64, 10**9)])
def test_awkward_sizes(n_fft, hop, path):
    x = noise(70000)
    expected = np.abs(librosa.stft(x.astype(float), n_fft=n_fft, hop_length=hop))
    assert_close(dsp.spectrogram(x, n_fft, hop, power=1.5), expected**1.5)


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_silence_has_zero_value_and_gradient(power, path):
    value, gradient = jax.value_and_grad(lambda x: dsp.spectrogram(x, 256, 64, power=power).sum())(
        jnp.zeros(1024)
    )
    assert value == 0
    assert not np.asarray(gradient).any()


@pytest.mark.parametrize(("mode", "dc"), [("reflect", 112.500957), ("constant", 4.492881)])
def test_a_clip_shorter_than_the_padding(mode, dc, path):
    spectrum = dsp.stft(np.arange(1, 9) / 8, 400, 160, pad_mode=mode)
    assert spectrum.shape == (201, 1)
    assert spectrum[0, 0].real == pytest.approx(dc, rel=1e-6)


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_half_precision_does_not_overflow(dtype, path):
    power = dsp.spectrogram(tone(1000, 1, 4096).astype(dtype), 2048, 512, center=False)
    assert power.dtype == np.float32
    np.testing.assert_allclose(power[128], 262144, rtol=5e-3)


def test_a_nan_reaches_only_its_own_frames(path):
    x = noise(1000)
    x[500] = np.nan
    power = dsp.spectrogram(x, 100, 100, power=1, center=False)
    assert np.isnan(power).any(0).tolist() == [False] * 5 + [True] + [False] * 4


@pytest.mark.usefixtures("x64")
def test_windows_may_be_learned_and_mapped(path, check_derivatives):
    x, windows = noise(90, dtype=float), noise(3, 12, seed=1, dtype=float)

    @jax.jit
    def power(x, window):
        return dsp.spectrogram(x, 16, 5, win_length=12, window=window, pad_mode="reflect")

    expected = librosa.stft(
        x, n_fft=16, hop_length=5, win_length=12, window=windows[2], pad_mode="reflect"
    )
    assert_close(jax.vmap(power, (None, 0))(x, windows)[2], np.abs(expected) ** 2, 1e-12)
    check_derivatives(power, (x, windows[0]), every_mode=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_fft": 0}, "n_fft must be from 1 to 4194304, got 0"),
        ({"n_fft": 10**10}, "n_fft must be from 1"),
        ({"n_fft": 400.5}, "n_fft must be an integer, got 400.5"),
        ({"hop_length": -1}, "hop_length must be from 1"),
        ({"win_length": 4096}, "win_length must be from 1 to 2048, got 4096"),
        ({"window": "hanning?"}, "window must be .* got 'hanning"),
        ({"window": np.ones(3)}, r"window must have shape \(2048,\)"),
        ({"pad_mode": "wrap"}, "pad_mode must be one of .* got 'wrap'"),
        ({"center": "no"}, "center must be True or False"),
        ({"power": 0}, "power must be above 0"),
        ({"power": np.nan}, "power must be finite"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        dsp.spectrogram(noise(100), **options)


def test_a_traced_size_is_explained():
    with pytest.raises(TypeError, match="n_fft must be an integer, got a traced value"):
        jax.jit(dsp.stft)(noise(100), 16)
