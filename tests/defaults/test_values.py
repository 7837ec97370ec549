"""Defaults that give the right value where a plainer method gives a plausible wrong one."""

import jax
import numpy as np
import pyebur128
import pytest
import transformers
from support import assert_close, noise, tone

import jaxdsp as dsp
from jaxdsp._analysis import loudness

NORMALIZE = jax.jit(dsp.normalize_loudness, static_argnums=1)
LATE_TONE = np.float32(np.concatenate([np.zeros(8000), tone(440, 0.5, 32000)]))


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: dsp.time_stretch(x, 0.5),
        lambda x: dsp.time_stretch(x, 1.3),
        lambda x: dsp.pitch_shift(x, 16000, 12),
        lambda x: dsp.istft(dsp.phase_vocoder(dsp.stft(x), 0.5)),
        lambda x: dsp.augment.pitch_shift(jax.random.key(0), x, 16000, 7.0),
    ],
)
def test_a_tone_that_starts_late_keeps_its_level(effect):
    y = np.asarray(effect(LATE_TONE))
    steady = y[len(y) // 2 : len(y) * 4 // 5]
    assert 20 * np.log10(steady.std() * 2**0.5 / 0.5) == pytest.approx(0, abs=0.5)


def test_si_sdr_is_the_same_at_any_scale(path):
    target, error = (v - v.mean() for v in noise(2, 16000, dtype=float))
    error -= target * (error @ target) / (target @ target)
    estimate = target + error * np.linalg.norm(target) / np.linalg.norm(error) / 100
    scales = np.array([[1, 1], [1e-5, 1e-5], [1e-30, 1e-30], [1e30, 1e30], [1e-12, 1e9]])
    pair = np.float32(scales[:, :1] * estimate), np.float32(scales[:, 1:] * target)
    for loss in (dsp.losses.si_sdr, jax.jit(dsp.losses.si_sdr)):
        np.testing.assert_allclose(loss(*pair), -40, atol=1e-3)


def steps(*levels, rate=48000):
    """Five seconds of 1 kHz at each level in dB."""
    return np.float32(
        np.concatenate([tone(1000, 10 ** (db / 20), 5 * rate, rate) for db in levels])
    )


def by_libebur128(x):
    state = pyebur128.R128State(1, 48000, pyebur128.MeasurementMode.MODE_I)
    state.add_frames(np.array(x, np.float32), len(x))
    return pyebur128.get_loudness_global(state)


@pytest.mark.parametrize(
    ("levels", "target"),
    [((-64, -70), -23), ((-64, -69, -72, -75, -78), -16), ((-20, -28), -67), ((-10, -30), -23)],
)
def test_a_gain_that_carries_blocks_across_the_gate_still_meets_its_target(levels, target):
    for normalize in (dsp.normalize_loudness, NORMALIZE):
        y = normalize(steps(*levels), 48000, target)
        assert by_libebur128(y) == pytest.approx(target, abs=0.1)


@pytest.mark.native
@pytest.mark.parametrize(("target", "most"), [(-23, 4), (-66, 16)])
def test_and_finds_it_in_few_rounds(target, most, monkeypatch):
    rounds, gate = [], loudness._gate
    monkeypatch.setattr(loudness, "_gate", lambda *v: rounds.append(v) or gate(*v))
    fade = noise(30 * 48000) * np.geomspace(1e-3, 1e-7, 30 * 48000, dtype=np.float32)
    y = dsp.host.normalize_loudness(fade, 48000, target)
    assert by_libebur128(y) == pytest.approx(target, abs=0.1)
    assert 1 < len(rounds) <= most


def test_the_greatest_momentary_loudness_of_a_short_burst(path):
    """Case 13 of EBU Tech 3341."""
    burst = tone(1000, 10 ** (-23 / 20), 19200, 48000)
    x = np.float32([[np.pad(burst, (960 * i, 48000 - 960 * i))] * 2 for i in range(20)])
    for hop in (480, 333):
        levels = dsp.momentary_loudness(x, 48000, hop_length=hop)
        assert levels.shape == (20, 48000 // hop + 1)
        np.testing.assert_allclose(levels.max(-1), -23, atol=0.1)


def test_whispers_mask_is_that_of_transformers(path):
    clips = [0.1 * noise(n, seed=n) for n in (16000, 32000, 16001, 500_000)]
    theirs = transformers.WhisperFeatureExtractor()(
        clips, sampling_rate=16000, return_attention_mask=True, return_tensors="np"
    )
    features, mask = dsp.presets.whisper(
        dsp.pad_to_bucket(clips), pad_to=480_000, return_attention_mask=True
    )
    assert mask.sum(-1).tolist() == [100, 200, 101, 3000]
    np.testing.assert_array_equal(mask, theirs.attention_mask, strict=True)
    assert_close(features.data, theirs.input_features, 1e-4)
    features, mask = dsp.presets.whisper(dsp.pad_to_bucket(clips[:3]), return_attention_mask=True)
    np.testing.assert_array_equal(mask, features.mask[:, 0])


def test_the_manuals_recipe_for_each_other_model():
    clips = [0.1 * noise(n, seed=n) for n in (8240, 16240)]
    batch = dsp.pad_to_bucket(clips, [16240])
    options = {"sampling_rate": 16000, "return_tensors": "np"}
    masked = {"padding": True, "return_attention_mask": True, **options}

    ours, theirs = dsp.presets.wav2vec2(batch), transformers.Wav2Vec2FeatureExtractor()
    assert_close(ours.data, theirs(clips, **masked).input_values, 1e-4)
    np.testing.assert_array_equal(ours.mask, theirs(clips, **masked).attention_mask)

    ours, theirs = dsp.presets.seamless_m4t(batch), transformers.SeamlessM4TFeatureExtractor()
    assert_close(ours.data.mT, theirs(clips, **masked).input_features, 1e-3)
    np.testing.assert_array_equal(ours.mask[:, 0], theirs(clips, **masked).attention_mask)

    ours, theirs = dsp.presets.speecht5(batch), transformers.SpeechT5FeatureExtractor()
    assert_close(ours.data.mT, theirs(audio_target=clips, **masked).input_values, 1e-3)
    np.testing.assert_array_equal(
        ours.mask[:, 0], theirs(audio_target=clips, **masked).attention_mask
    )
