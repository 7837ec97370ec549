import jax
import numpy as np
import pytest
import scipy.signal
import soxr
from support import error_db, noise, tone

import jaxdsp as dsp
from jaxdsp._core.fractions import resampled_length

pytestmark = pytest.mark.cuda

RATES = [
    (44100, 16000),
    (48000, 16000),
    (16000, 44100),
    (44100, 48000),
    (8000, 16000),
    (44101, 16000),
    (16000, 48001),
    (96000, 1000),
]


def resampled_tones(
    frequencies, orig, target, quality, periods=1000, dtype=np.float32, resample=dsp.resample
):
    """Unit tones after resampling, and what they should be, away from the ends."""
    n = int(periods * orig // min(orig, target))
    x = np.stack([tone(f, 1, n, orig) for f in frequencies]).astype(dtype)
    y = np.asarray(resample(x, orig, target, quality=quality))
    middle = np.arange(y.shape[-1] // 10, y.shape[-1] * 9 // 10)
    return y[:, middle], 2 * np.pi / target * np.outer(frequencies, middle)


def check_response(orig, target, quality, edge, floor_db, *how):
    nyquist = min(orig, target) / 2
    inside = np.linspace(0.01, edge, 24) * nyquist
    transition = np.linspace(edge, 0.999, 6) * nyquist
    y, phases = resampled_tones([*inside, *transition], orig, target, quality, *how)
    for i, (row, phase) in enumerate(zip(y, phases, strict=True)):
        # The fit has no cosine, so a delay would stay in the residual along with any image.
        gain = row @ np.sin(phase) / (np.sin(phase) @ np.sin(phase))
        assert i >= len(inside) or abs(20 * np.log10(gain)) < 0.01
        assert 10 * np.log10(2 * np.mean((row - gain * np.sin(phase)) ** 2)) < floor_db
    if target < orig:
        above = nyquist + np.geomspace(1e-4, 0.999, 30) * (orig / 2 - nyquist)
        y, _ = resampled_tones(above, orig, target, quality, *how)
        assert 10 * np.log10(2 * np.mean(y**2, axis=1)).max() < floor_db


@pytest.mark.parametrize(("orig", "target"), RATES)
def test_high_quality_is_flat_and_has_no_aliases_or_delay(orig, target, path):
    check_response(orig, target, "high", 0.9, -120)


@pytest.mark.parametrize(
    ("quality", "edge", "floor_db"), [("medium", 0.85, -90), ("low", 0.75, -60)]
)
def test_lower_qualities_keep_their_word(quality, edge, floor_db):
    check_response(44100, 16000, quality, edge, floor_db)


@pytest.mark.native
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("quality", "edge"), [("high", 0.9), ("medium", 0.85), ("low", 0.75)])
@pytest.mark.parametrize(("orig", "target"), [(44101, 16000), (16000, 48001), (600.615, 200)])
@pytest.mark.parametrize("periods", [1000, 30000])
def test_nearly_coprime_rates_have_the_deepest_stop_band(
    orig, target, quality, edge, dtype, periods
):
    check_response(orig, target, quality, edge, -120, periods, dtype, dsp.host.resample)


def test_speech_matches_soxr(recordings, path):
    x, rate = recordings["jfk.flac"]
    # The two differ by design in their transition bands, so leave nothing there.
    x = scipy.signal.sosfilt(scipy.signal.butter(16, 6000, fs=rate, output="sos"), x)[:300_000]
    expected = soxr.resample(x, rate, 22050, "VHQ")
    assert error_db(dsp.resample(x, rate, 22050)[:-200], expected[:-200]) < -110


def test_nearly_coprime_rates(path):
    y = dsp.resample(tone(440, 1, 1600), 16000, 16001)
    assert y.shape == (1601,)
    np.testing.assert_allclose(y[100:-100], tone(440, 1, 1601, 16001)[100:-100], atol=1e-5)


@pytest.mark.parametrize(
    ("orig", "target"), [(3, 1), (147, 160), (7919, 3001), (1, 5000), (3000, 1)]
)
@pytest.mark.usefixtures("x64")
def test_the_gradient_is_the_transpose(orig, target, path):
    x = noise(3 + 40 * orig // max(target, orig // 100), dtype=float)
    y, pull = jax.vjp(lambda x: dsp.resample(x, orig, target), x)
    g = noise(*y.shape, seed=1, dtype=float)
    assert len(y) == -(-len(x) * target // orig)
    assert float(pull(g)[0] @ x) == pytest.approx(float(g @ y), rel=1e-6)


@pytest.mark.parametrize(("up", "down"), [(160, 441), (48001, 48000), (4194301, 4194303), (1, 3)])
def test_lengths_are_exact_in_int32(up, down):
    lengths = np.random.default_rng(0).integers(0, 1_999_000_000, 5000)
    lengths[:4] = 0, 1, down, down + 1
    actual = jax.jit(lambda n: resampled_length(n, up, down))(lengths.astype(np.int32))
    np.testing.assert_array_equal(actual, -(-lengths * up // down))


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ((0, 8000), {}, "orig_sr must be above 0"),
        ((8000, np.inf), {}, "target_sr must be finite, got inf"),
        ((8000, 16000), {"quality": "best"}, "quality must be one of"),
        ((1, 10**6), {}, "within a factor of 65536"),
        ((1, 60000), {}, "resampled length must be from 0 to"),
    ],
)
def test_bad_arguments(args, options, message):
    with pytest.raises(ValueError, match=message):
        dsp.resample(noise(100_000), *args, **options)
