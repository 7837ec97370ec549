"""Rates that are not integers."""

from fractions import Fraction

import jax
import numpy as np
import pytest
from support import assert_close, error_db, noise, tone

import jaxdsp as dsp
from jaxdsp._core.fractions import scale_divmod

RATES = [(600.615, 200), (100 * np.pi, 250.0), (1000, 1000.0001234), (0.1, 1 / 3)]


@pytest.mark.parametrize(("orig", "target"), RATES)
def test_a_sine_stays_the_same_sine(orig, target, path):
    hz = min(orig, target) / 20
    y = dsp.resample(tone(hz, 1, 6006, orig), orig, target)
    assert len(y) == np.ceil(6006 * target / orig - 1e-9)
    assert error_db(y[300:-300], tone(hz, 1, len(y), target)[300:-300]) < -110


@pytest.mark.native
@pytest.mark.parametrize(("orig", "target"), RATES[:3])
def test_nothing_drifts_over_an_hour(orig, target):
    x = tone(10, 1, int(3600 * orig), orig).astype(np.float32)
    s = dsp.stream.resample(orig, target)
    assert s.latency < orig / 2
    for y in (np.asarray(dsp.resample(x, orig, target)), dsp.stream.run(s, x, 4096)):
        assert len(y) == np.ceil(len(x) * target / orig - 1e-9)
        assert error_db(y[-2000:-300], tone(10, 1, len(y), target)[-2000:-300]) < -110


@pytest.mark.native
@pytest.mark.parametrize(
    ("orig", "target"),
    [(44101, 16000), (16000, 44101), (16000, 16001), (31001, 1000), (997, 31000)],
)
def test_long_noise_is_summed_with_the_kaiser_sinc(orig, target):
    x, lower = noise(min(60_000, 60_000 * orig // target)), min(orig, target)
    y, pull = jax.vjp(jax.jit(lambda x: dsp.resample(x, orig, target)), x)
    picked = np.r_[:40, len(y) - 40 : len(y), np.random.default_rng(0).integers(len(y), size=150)]
    times = (picked[:, None] / target - np.arange(len(x)) / orig) * lower
    weights, near = np.zeros_like(times), abs(times) < 76
    window = (np.i0(12.8 * np.sqrt(1 - (times[near] / 76) ** 2)) - 1) / (np.i0(12.8) - 1)
    weights[near] = 0.9435 * lower / orig * np.sinc(0.9435 * times[near]) * window
    assert error_db(np.asarray(y)[picked], weights @ x) < -122
    g = noise(len(picked), seed=1)
    (pulled,) = pull(np.bincount(picked, g, len(y)).astype(np.float32))
    assert error_db(pulled, g @ weights) < -122


def test_traced_lengths_are_exact_for_the_largest_terms():
    rng = np.random.default_rng(0)
    counts = np.r_[0, 1, 2**30, rng.integers(0, 2**30, 500)].astype(np.int32)
    for up, down in [
        (2**30 - 1, 2**30),
        (2**30, 2**30 - 3),
        *np.sort(rng.integers(2**24, 2**30, (3, 2))).tolist(),
    ]:
        found = jax.jit(lambda n, up=up, down=down: scale_divmod(n, up, down))(counts)
        np.testing.assert_array_equal(found, np.divmod(counts.astype(np.int64) * up, down))


def test_the_gradient_of_a_stream_is_its_transpose(path):
    s, x = dsp.stream.resample(600.615, 200, quality="low"), noise(2, 300)

    def second(x):
        return s.step(s.step(s.init(), x[0])[0], x[1])[1].data

    y, pull = jax.vjp(second, x)
    weights = noise(*y.shape, seed=1)
    assert np.vdot(pull(weights)[0], x) == pytest.approx(np.vdot(weights, y), 1e-4)


def test_files_load_at_any_rate(tmp_path, path):
    dsp.io.save(file := tmp_path / "tone.wav", tone(10, 0.5, 600_001, 1000), 1000, subtype="FLOAT")
    y, rate = dsp.io.load(file, sample_rate=600.615)
    assert (rate, y.shape) == (600.615, (1, -(-600_001 * Fraction("600.615") // 1000)))
    assert error_db(y[0, 300:-300], tone(10, 0.5, y.size, rate)[300:-300]) < -110
    assert_close(np.concatenate([*dsp.io.blocks(file, 5000, sample_rate=rate)], -1), y, 1e-6)
    assert dsp.data.AudioSource([file], sample_rate=rate).lengths.tolist() == [y.size]


# Each with the arguments that follow the rate. Doubling them and the rate changes nothing.
IN_HZ = {
    "lowpass_biquad": lambda k: {"cutoff_freq": 50 * k},
    "equalizer_biquad": lambda k: {"center_freq": 50 * k, "gain": 3},
    "svf": lambda k: {"cutoff_freq": 50 * k},
    "melspectrogram": lambda k: {"n_fft": 64, "n_mels": 8, "norm": None},
    "cqt": lambda k: {"fmin": 20 * k, "n_bins": 12},
    "envelope": lambda k: {"attack": 0.01 / k, "release": 0.1 / k},
}


@pytest.mark.native
@pytest.mark.parametrize("name", IN_HZ)
def test_a_rate_is_not_rounded(name):
    fn, x = getattr(dsp, name), noise(3000)
    assert_close(fn(x, 300.5, **IN_HZ[name](1)), fn(x, 601, **IN_HZ[name](2)))
