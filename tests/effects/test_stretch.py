import jax
import librosa
import numpy as np
import pytest
import scipy.signal
from support import assert_close, error_db, nan_padded, noise, tone

import jaxdsp as dsp

# librosa's releases treat the last input frame differently, so comparisons stop short of it.
TAIL = 4096


@pytest.mark.parametrize("rate", [0.5, 2 ** (-3 / 12), 1.0, 1.25, 3.0])
def test_phase_vocoder_matches_librosa(recordings, rate, path):
    X = librosa.stft(recordings["jfk.flac"][0][20_000:120_000])
    ours, theirs = (
        dsp.phase_vocoder(X, rate, phase_lock=False),
        librosa.phase_vocoder(X.astype(complex), rate=rate),
    )
    assert ours.shape == theirs.shape
    assert error_db(ours[:, :-3], theirs[:, :-3]) < -100


def test_phase_stays_accurate_for_ten_minutes(path):
    frames = 600 * 16000 // 128
    turns = np.array([[0.013], [0.25], [0.4999], [0.777]])
    X = np.exp(2j * np.pi * turns * np.arange(frames)).astype(np.complex64)
    y = dsp.phase_vocoder(X, 0.8, phase_lock=False)[:, :-2]
    assert abs(y - np.exp(2j * np.pi * turns * np.arange(y.shape[-1]))).max() < 1e-3


@pytest.mark.parametrize("rate", [0.75, 1.25])
def test_time_stretch_matches_librosa(recordings, rate):
    for x, _ in recordings.values():
        x = x[4000:44_000]
        ours, theirs = (
            dsp.time_stretch(x, rate, phase_lock=False),
            librosa.effects.time_stretch(x.astype(float), rate=rate),
        )
        assert ours.shape == theirs.shape
        assert error_db(ours[:-TAIL], theirs[:-TAIL]) < -60


@pytest.mark.parametrize("steps", [-3, 0.5, 7])
def test_pitch_shift_matches_librosa_below_the_resamplers_edges(recordings, steps):
    for x, rate in recordings.values():
        x = x[4000:44_000]
        theirs = librosa.effects.pitch_shift(x.astype(float), sr=rate, n_steps=steps)
        low = [
            librosa.stft(np.asarray(y))[:700, :-12]
            for y in (dsp.pitch_shift(x, rate, steps, phase_lock=False), theirs)
        ]
        assert error_db(*low) < -45


def test_traced_rates_equal_known_ones(path):
    clips, rates = [noise(n, seed=n) for n in (3000, 2222, 1500)], np.array([0.75, 1.0, 1.5])
    stretch = jax.jit(lambda x, r: dsp.time_stretch(x, r, bounds=(0.5, 2), n_fft=128))
    y = stretch(dsp.Padded(*nan_padded(clips, 3000)), rates)
    assert y.data.shape == (3, 6000)
    for row, clip, rate in zip(y.unpad(), clips, rates, strict=True):
        assert_close(row, dsp.time_stretch(clip, rate, n_fft=128), 1e-3)
    assert stretch(clips[0], 100.0).lengths == 1500


def test_traced_speed_of_noise_is_a_sum_of_sincs(path):
    factors, x = np.float32([1 / 16, 0.9, 1, 1.1, 16]), noise(5, 3000)
    y = jax.jit(lambda x, f: dsp.speed(x, f, bounds=(1 / 16, 16)))(x, factors)
    for row, found, factor in zip(x, y.unpad(), np.round(factors * 2.0**20) / 2**20, strict=True):
        picked, width = np.linspace(0, len(found) - 1, 150).astype(int), max(factor, 1)
        times = (picked[:, None] * float(factor) - np.arange(len(row))) / width
        window = (np.i0(9.5 * np.sqrt(np.maximum(1 - (times / 39) ** 2, 0))) - 1) / (np.i0(9.5) - 1)
        assert (
            error_db(found[picked], 0.9218 / width * np.sinc(0.9218 * times) * window @ row) < -88
        )


def test_traced_speed_is_accurate_and_does_not_alias(path):
    factors = np.array([0.5, 0.8125, 1.0, 1.25, 1.75], np.float32)
    play = jax.jit(lambda x, f: dsp.speed(x, f, bounds=(0.5, 2)))
    for share in (0.1, 0.84):
        hz = 8000 * share / np.maximum(factors.astype(float), 1)
        for row, f, factor in zip(
            play(tone(hz[:, None], 1, 9000), factors).unpad(), hz, factors, strict=True
        ):
            assert len(row) == np.ceil(9000 / float(factor))
            assert error_db(row[200:-200], tone(f * factor, 1, len(row))[200:-200]) < -60
    aliases = play(tone(8010 / factors[3:, None].astype(float), 1, 9000), factors[3:])
    assert max(abs(row[200:-200]).max() for row in aliases.unpad()) < 10 ** (-85 / 20)


def test_traced_positions_do_not_drift():
    factor = 1_153_434 / 2**20
    y = dsp.speed(tone(3000, 1, 3_000_000), factor, bounds=(1, 1.2)).unpad()[0]
    assert error_db(y[-2000:-200], tone(3000 * factor, 1, len(y))[-2000:-200]) < -80


@pytest.mark.parametrize("factor", [0.9, 1.00001, 2 ** (1 / 12), 16])
def test_known_speed(factor):
    y = dsp.speed(tone(300, 1, 32_000), factor)
    assert len(y) == np.ceil(32_000 / factor)
    assert error_db(y[200:-200], tone(300 * factor, 1, len(y))[200:-200]) < -50


def test_traced_pitch_shift_moves_a_tone():
    steps = np.array([-12, -3.5, 0, 7, 12])
    shift = jax.jit(lambda x, n: dsp.pitch_shift(x, 8000, n, bounds=(-12, 12), n_fft=512))
    y = shift(np.tile(tone(500, 1, 16000, 8000), (5, 2, 1)), steps)
    assert y.shape == (5, 2, 16000)
    np.testing.assert_allclose(
        abs(np.fft.rfft(y[:, 1])).argmax(-1) / 2, 500 * 2 ** (steps / 12), atol=0.5
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.time_stretch(x, 0), "rate must be from 0.0625 to 16, got 0"),
        (lambda x: jax.jit(dsp.time_stretch)(x, 1.0), r"pass bounds=\(least, most\)"),
        (lambda x: dsp.speed(x, [1, 3], bounds=(1, 2)), "factor must be from 1 to 2, got 3"),
        (
            lambda x: dsp.speed(x, [1, 1, 1], bounds=(1, 2)),
            r"factor must have the shape .* got \(3,\)",
        ),
        (lambda x: dsp.speed(x, 1, bounds=(2, 1)), "bounds must be one number or"),
        (lambda x: dsp.pitch_shift(x, 8000, 49), "n_steps must be from -48 to 48, got 49"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(noise(2, 100))


@pytest.mark.parametrize("rate", [0.5, 0.8, 1.37, 2.0])
def test_locked_phases_keep_a_tones_level(rate, path):
    y = np.asarray(dsp.time_stretch(tone(440, 0.5, 32000), rate))
    levels = abs(scipy.signal.hilbert(y))[3000:-3000]
    assert abs(20 * np.log10(levels / 0.5)).max() < 0.5


def test_locked_phases_keep_each_partial_when_shifting(path):
    x = tone(300, 0.4, 32000) + tone(1100, 0.2, 32000)
    y = np.asarray(dsp.pitch_shift(x, 16000, 12))[8000:24000]
    np.testing.assert_allclose(abs(np.fft.rfft(y))[[600, 2200]] / 8000, [0.4, 0.2], rtol=0.02)


def test_locking_is_the_method_of_laroche_and_dolson(recordings, path):
    X = librosa.stft(recordings["jfk.flac"][0][40_000:60_000], n_fft=256)
    padded, bins = np.pad(X.astype(complex), [(0, 0), (0, 1)]), np.arange(len(X))
    expected, phases = [], np.angle(X[:, 0])
    for position in np.arange(0, X.shape[1], 0.75):
        (now, ahead), share = padded[:, int(position) :][:, :2].T, position % 1
        peaks = scipy.signal.find_peaks(np.pad(abs(now), 1))[0] - 1
        nearest = peaks[abs(bins[:, None] - peaks).argmin(1)]
        turn = (phases - np.angle(now))[nearest]
        size = (1 - share) * abs(now) + share * abs(ahead)
        expected.append(size * np.exp(1j * (np.angle(now) + turn)))
        phases = np.angle(ahead) + turn
    assert error_db(dsp.phase_vocoder(X, 0.75), np.transpose(expected)) < -90
