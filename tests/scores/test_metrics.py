import fast_bss_eval
import jax
import numpy as np
import pystoi
import pytest
import scipy.signal as ss
from support import assert_close, nan_padded, noise, tone

import jaxdsp as dsp


def degraded(x, rate):
    """The speech in steady noise, in bursts of noise, and with an echo."""
    hiss, bursts = noise(len(x)) * x.std(), np.sin(8 * np.pi * np.arange(len(x)) / rate) > 0
    return np.float32([x + hiss, x + 3 * hiss * bursts, x + np.roll(x, rate // 20)])


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize("rate", [8000, 10000, 16000, 22050, 44100, 48000])
def test_stoi_is_pystois(speech, rate, extended):
    x = np.float32(ss.resample_poly(speech[:48000], rate, 16000))
    estimates = degraded(x, rate)
    expected = [pystoi.stoi(x, y, rate, extended) for y in estimates]
    found = dsp.metrics.stoi(estimates, np.stack([x] * 3), rate, extended=extended)
    assert_close(found, expected, 2e-5)


@pytest.mark.parametrize("extended", [False, True])
def test_a_program_drops_each_clips_own_silence_at_any_level(speech, extended, path):
    pause = np.zeros(9000, np.float32)
    clips = [speech[:40000], np.concatenate([speech[:15000], pause, speech[50000:60037]])]
    estimates = [degraded(x, 16000)[0] for x in clips]
    expected = [pystoi.stoi(x, y, 16000, extended) for x, y in zip(clips, estimates, strict=True)]
    (targets, lengths), (data, _) = (nan_padded(v, 41000) for v in (clips, estimates))
    run = jax.jit(lambda x, y: dsp.metrics.stoi(x, y, 16000, extended=extended))
    for level in (1, 1e-25):
        assert_close(run(dsp.Padded(data * level, lengths), targets / level), expected, 2e-5)


def test_stoi_takes_any_rate(speech):
    x, y = speech[:32000], degraded(speech[:32000], 16000)[0]
    assert_close(dsp.metrics.stoi(y, x, 16000.001), pystoi.stoi(x, y, 16000), 1e-3)


@pytest.mark.parametrize("extended", [False, True])
def test_climbing_stoi_raises_pystois_score_and_silence_has_a_gradient(speech, extended):
    x = speech[16000:32000]
    y = degraded(x, 16000)[0]
    slope = jax.jit(jax.grad(lambda y, x: dsp.metrics.stoi(y, x, 16000, extended=extended), (0, 1)))
    step = np.asarray(slope(y, x)[0])
    better = y + 0.1 * step * np.linalg.norm(y) / np.linalg.norm(step)
    assert pystoi.stoi(x, better, 16000, extended) > pystoi.stoi(x, y, 16000, extended) + 0.02
    for pair in ((0 * y, x), (y, 0 * x), (y * (np.arange(16000) < 3000), x)):
        assert np.isfinite(slope(*pair)).all()


@pytest.mark.parametrize("taps", [512, 33])
def test_sdr_is_fast_bss_evals_in_float64(speech, taps, path):
    # The second target is empty above a third of Nyquist, which makes its system ill-conditioned.
    upsampled = ss.resample_poly(speech[:14000], 3, 1)[:40000] * ss.windows.tukey(40000, 0.05)
    targets = np.float32([speech[:40000], upsampled])[:, None].repeat(4, 1)
    levels = np.float32([3, 0.1, 1e-2, 1e-3])[:, None] * targets.std()
    estimates = np.float32(ss.lfilter([0.2, 1, -0.4], 1, targets) + levels * noise(2, 4, 40000))
    pairs = (v[..., None, :].astype(float) for v in (targets, estimates))
    expected = fast_bss_eval.sdr(*pairs, filter_length=taps)[..., 0]
    assert expected.min() < 0 < 50 < expected.max()
    for level in (1, 2.0**-80):
        found = dsp.metrics.sdr(estimates * level, targets / level, filter_length=taps)
        np.testing.assert_allclose(found, expected, rtol=0, atol=0.01)


def test_sdr_finds_a_long_delay_where_the_system_is_singular(speech, path):
    y = ss.sosfilt(ss.butter(12, 0.3, output="sos"), speech[:40000] * np.hanning(40000))
    error = noise(40000) * y.std() / 10
    assert dsp.metrics.sdr(np.roll(y, 400) + error, y) == pytest.approx(20, abs=0.1)


def test_sdr_is_bounded_for_perfect_estimates_and_silence(speech, path):
    x, note = speech[:8000], np.float32(tone(440, 1, 8000) * np.hanning(8000))
    pairs = np.stack(
        [(x, x), (note, note), (0 * x, x), (x, 0 * x), (note + noise(8000) / 100, note)], 1
    )
    scores, pull = jax.vjp(dsp.metrics.sdr, *pairs)
    assert (scores[:2] > 100).all()
    assert_close(scores[2:4], [-120, -120])
    assert scores[4] == pytest.approx(10 * np.log10(np.mean(note**2) * 1e4), abs=0.3)
    assert np.isfinite(pull(np.ones(5, np.float32))).all()


@pytest.mark.parametrize("zero_mean", [False, True])
def test_si_sdr_is_the_closed_form(zero_mean, path):
    y, error = noise(2, 3, 500, dtype=float) + 0.3
    x = 2 * y + error * [[0.01], [1], [30]]
    found = dsp.metrics.si_sdr(x, y, zero_mean=zero_mean)
    x, y = (v - zero_mean * v.mean(-1, keepdims=True) for v in (x, y))
    share = (x * y).sum(-1) ** 2 / (x * x).sum(-1) / (y * y).sum(-1)
    assert_close(found, 10 * np.log10(share / (1 - share)))


@pytest.mark.parametrize("name", dsp.metrics.__all__)
def test_channels_last_are_refused(name):
    with pytest.raises(ValueError, match="must have time as its last axis"):
        getattr(dsp.metrics, name)(*noise(2, 9000, 2), *[8000] * (name == "stoi"))


SHORTEST = {
    "stoi": (lambda x, y: dsp.metrics.stoi(x, y, 10000), 4097, "0.4 s, .* got 29 at index"),
    "sdr": (dsp.metrics.sdr, 513, r"more samples than filter_length=512 .* got 512 at index \[1\]"),
    "si_sdr": (dsp.metrics.si_sdr, 2, "2 samples or more to be scored, got 1 at index"),
}


@pytest.mark.parametrize("name", SHORTEST)
def test_a_clip_too_short_is_an_error_and_nan_where_it_is_traced(name, path):
    score, fewest, message = SHORTEST[name]
    (x, y), lengths = noise(2, 3, 5000), np.array([fewest, fewest - 1, 0])

    def total(x):
        scores = score(dsp.Padded(x, lengths), y)
        return jax.numpy.nansum(scores), scores

    with pytest.raises(ValueError, match=message):
        total(x)
    slopes, scores = jax.jit(jax.grad(total, has_aux=True))(x)
    assert np.isnan(scores).tolist() == [False, True, True]
    assert np.isfinite(slopes).all()
    for size in (0, 1):
        with pytest.raises(ValueError, match="to be scored"):
            score(x[0, :size], y[0, :size])


@pytest.mark.native
def test_a_target_that_is_mostly_silent_is_refused_however_often_the_call_has_come():
    x = noise(16000)
    for _ in range(6):
        assert dsp.host.metrics.stoi(x, x, 16000) == pytest.approx(1)
    with pytest.raises(
        ValueError, match=r"target must have 30 frames, or 0\.4 s, that are not silent"
    ):
        dsp.host.metrics.stoi(x, x * (np.arange(16000) < 3000), 16000)
