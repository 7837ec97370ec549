import chex
import jax
import numpy as np
import pytest
import scipy.signal
from support import assert_close, nan_padded, noise, tone

import jaxdsp as dsp

KEY = jax.random.key(0)
ON_AUDIO = {
    "gain": lambda module, key, x, **o: module.gain(key, x, **o),
    "add_noise": lambda module, key, x, **o: module.add_noise(key, x, noise=noise(3, 700), **o),
    "reverb": lambda module, key, x, **o: module.reverb(key, x, 1000, **o),
    "room": lambda module, key, x, **o: module.room(key, x, 1000, 0.2, **o),
    "equalize": lambda module, key, x, **o: module.equalize(key, x, 8000, **o),
    "speed": lambda module, key, x, **o: module.speed(key, x, (1.1, 1.3), **o).data[..., :400],
    "pitch_shift": lambda module, key, x, **o: module.pitch_shift(key, x, 8000, n_fft=64, **o),
}


@pytest.fixture(params=[dsp, pytest.param(dsp.host, marks=pytest.mark.native)], ids=["jax", "host"])
def augment(request):
    return request.param.augment


@pytest.fixture
def key(augment):
    return KEY if augment is dsp.augment else 0


def decibels(a, b):
    return 10 * np.log10(np.sum(np.square(a)) / np.sum(np.square(b)))


def test_a_chain_of_everything_compiles_once_for_100_keys():
    @jax.jit
    @chex.assert_max_traces(n=1)
    def chain(key, x):
        keys = jax.random.split(key, 7)
        x = dsp.augment.speed(keys[0], x)
        x = dsp.augment.pitch_shift(keys[1], x, 8000, n_fft=256, p=0.5)
        x = dsp.augment.reverb(keys[2], x, 8000)
        x = dsp.augment.equalize(keys[3], x, 8000)
        x = dsp.augment.gain(keys[5], dsp.augment.add_noise(keys[4], x))
        return dsp.augment.spec_augment(keys[6], dsp.melspectrogram(x, 8000, 256, n_mels=40))

    batch = dsp.Padded(*nan_padded([noise(n) for n in (4000, 2500, 1000)], 4000))
    keys = list(jax.random.split(KEY, 100))
    with dsp.count_compilations() as compilations:
        results = [jax.tree.map(np.asarray, chain(key, batch)) for key in keys]
    assert compilations.count == 1
    assert all(np.isfinite(y.data).all() for y in results)
    assert len({y.data.tobytes() for y in results}) == 100
    assert len({int(y.lengths[0]) for y in results}) > 8


@pytest.mark.parametrize("name", ON_AUDIO)
def test_examples_differ_channels_agree_and_p_leaves_some_alone(name, augment, key):
    x = np.tile(noise(600), (64, 2, 1))
    y = np.asarray(ON_AUDIO[name](augment, key, x, channels=True, p=0.5))
    assert_close(y[:, 0], y[:, 1], 1e-4)
    untouched = (y == x[..., : y.shape[-1]]).all((1, 2))
    assert 16 < untouched.sum() < 48
    assert len(np.unique(y[~untouched, 0, 300])) == (~untouched).sum()
    y = ON_AUDIO[name](augment, key, x[0])
    assert abs(y[0] - y[1]).max() > 1e-3


def test_gain_is_uniform_in_decibels(augment, key):
    gains = 20 * np.log10(augment.gain(key, np.ones((4000, 1)), (-10, 2)))
    np.testing.assert_allclose(np.quantile(gains, [0, 0.25, 0.5, 1]), [-10, -7, -4, 2], atol=0.3)


@pytest.mark.parametrize("bank", [None, dsp.Padded(*nan_padded([noise(90), noise(40)], 100))])
def test_snr_is_exact_over_valid_samples(bank, augment, key):
    clips = [gain * noise(2, n) for gain, n in ((1, 900), (100, 300), (1e-3, 20))]
    y = augment.add_noise(key, dsp.Padded(*nan_padded(clips, 1000)), 7.0, noise=bank)
    for row, clip in zip(y.unpad(), clips, strict=True):
        assert decibels(clip, row - clip) == pytest.approx(7, abs=1e-3)


def test_recorded_noise_loops(augment, key):
    added = augment.add_noise(key, np.ones(100), 0.0, noise=noise(30)) - 1
    assert_close(added[30:], added[:70], 1e-5)
    assert_close(np.sort(added[:30]) / added.max(), np.sort(noise(30)) / noise(30).max(), 1e-5)


def test_a_synthetic_room_has_its_decay_and_its_ratio(augment, key):
    h = np.asarray(augment.reverb(key, np.eye(1, 16000)[0], 16000, 0.5, drr_db=4.0))
    assert decibels(h[0], h[1:]) == pytest.approx(4, abs=1e-3)
    assert decibels(h[1:2001], h[4001:6001]) == pytest.approx(30, abs=1)


def test_a_measured_room_starts_at_its_peak(augment, key):
    x, y = noise(500), augment.reverb(key, noise(500), 16000, impulse_responses=[0, 0.1, -4, 0, 3])
    assert_close(y, scipy.signal.lfilter([-0.8, 0, 0.6], 1, x))


def test_an_equaliser_has_its_gain_at_its_centre(augment, key):
    x = tone(1000, 1, 16000)
    y = augment.equalize(key, x, 16000, -9.0, bands=1, fmin=1000, fmax=1000)
    assert decibels(y[8000:], x[8000:]) == pytest.approx(-9, abs=0.01)


def test_speed_changes_length_and_pitch_together(augment, key):
    for row in augment.speed(key, np.tile(tone(400, 1, 16000), (8, 1)), (0.8, 1.25)).unpad():
        assert 12800 <= len(row) <= 20000
        assert abs(np.fft.rfft(row)).argmax() == 400  # The number of cycles.


@pytest.mark.parametrize(("factors", "p"), [((0.9, 1.0, 1.1), 1.0), ({1.25, 2}, 0.6)])
def test_speed_chooses_evenly_among_given_factors(augment, key, factors, p):
    x = np.float32(tone(400, 1, 990))
    rows = augment.speed(key, np.tile(x, (600, 1)), factors, p=p).unpad()
    for factor in {*factors, 1}:
        chosen = [row for row in rows if len(row) == round(990 / factor)]
        assert abs(len(chosen) - 600 * (p / len(factors) if factor in factors else 1 - p)) < 45
        expected = tone(400 * factor, 1, len(chosen[0]))
        assert abs(np.array(chosen) - expected)[:, 150:-150].max() < 1e-4
        assert factor != 1 or (np.array(chosen) == x).all()


def test_a_wide_range_of_factors_does_not_inflate_memory():
    x = np.zeros((8, 160_000), np.float32)
    compiled = (
        jax.jit(lambda key, x: dsp.augment.speed(key, x, (0.8, 1.25))).lower(KEY, x).compile()
    )
    assert compiled.memory_analysis().temp_size_in_bytes < 8 * x.nbytes


def test_masks_lie_within_valid_frames(augment, key):
    S = dsp.Padded(np.ones((500, 20, 200), np.float32), np.full(500, 50))
    y = np.asarray(augment.spec_augment(key, S, freq_masks=0, time_masks=1, fill=-1.0).data)
    hidden = (y == -1).all(1)
    assert set(hidden.sum(1)) == set(range(11))
    assert hidden[:, :50].any(0).all()
    assert not y[..., 50:].any()
    y = np.asarray(
        augment.spec_augment(key, S, freq_masks=1, freq_width=4, time_masks=0, fill=0).data
    )
    assert set((y[..., 0] == 0).sum(1)) == set(range(5))


def test_masks_leave_all_other_values_as_they_were(augment, key):
    S = noise(3, 20, 60)
    y = np.asarray(augment.spec_augment(key, S, freq_width=4, fill=9.0))
    hidden = (y == 9).all(-1, keepdims=True) | (y == 9).all(-2, keepdims=True)
    assert 0.05 < hidden.mean() < 0.7
    np.testing.assert_array_equal(y, np.where(hidden, 9, S))


def test_masks_hold_the_mean_of_valid_values(augment, key):
    S = noise(20, 60)
    y = augment.spec_augment(key, dsp.Padded(*nan_padded([S], 100))).unpad()[0]
    assert (y != S).any()
    np.testing.assert_allclose(y[y != S], S.mean(), atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.augment.gain(0, x), "key must be one key"),
        (
            lambda x: dsp.augment.gain(KEY, x, (3, -3)),
            r"gain_db must be one number or \(low, high\)",
        ),
        (lambda x: dsp.augment.gain(KEY, x, p=2), "p must be from 0 to 1, got 2"),
        (lambda x: dsp.augment.add_noise(KEY, x, noise=[]), "noise must have shape"),
        (lambda x: dsp.augment.spec_augment(KEY, x, fill="min"), "fill must be a number or 'mean'"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(noise(2, 100))
