"""Onsets, tempo, beats and intervals. The tolerances are the ones that docs/analysis.md states."""

import jax
import librosa
import numpy as np
import pytest
import scipy.stats
from support import assert_close, nan_padded, noise

import jaxdsp as dsp


def assert_same_events(found, expected):
    """Of both lists, 95% lie within a frame of the other."""
    gaps = abs(np.subtract.outer(found, expected))
    for axis in (0, 1):
        near = gaps.min(axis, initial=9) <= 1
        assert near.sum() >= 0.95 * len(near)


def librosa_beats(envelope, **options):
    """In float32 its sums would choose between close chains by rounding."""
    return librosa.beat.beat_track(onset_envelope=np.float64(envelope), **options)[1]


@pytest.fixture(scope="module")
def batch(recordings):
    """Every recording at one rate, alone and as a batch."""
    clips = [librosa.resample(x, orig_sr=r, target_sr=22050) for x, r in recordings.values()]
    return clips, dsp.Padded(*nan_padded(clips, 340_000))


@pytest.mark.native
def test_whole_recordings_at_their_own_rates(data):
    for file in sorted([*(data / "speech").iterdir(), *(data / "music").iterdir()]):
        (x,), rate = dsp.io.load(file, mono=True)
        assert_close(dsp.tempo(x, rate), librosa.feature.tempo(y=x, sr=rate))
        (bpm, beats), expected = dsp.beat_track(x, rate), librosa.beat.beat_track(y=x, sr=rate)
        assert_close(bpm, expected[0])
        assert_same_events(beats.unpad()[0], expected[1])
        onsets = dsp.onset_detect(x, rate).unpad()[0]
        assert_same_events(onsets, librosa.onset.onset_detect(y=x, sr=rate))
        assert min(len(onsets), len(expected[1])) > 0


def test_a_jitted_batch_with_lengths(batch, path):
    def rhythm(x):
        return dsp.tempo(x, 22050), *dsp.beat_track(x, 22050), dsp.onset_detect(x, 22050)

    tempi, bpm, beats, onsets = jax.jit(rhythm)(batch[1])
    for i, x in enumerate(batch[0]):
        expected = librosa.beat.beat_track(y=x)
        assert_close(tempi[i], librosa.feature.tempo(y=x))
        assert_close(bpm[i], expected[0])
        assert_same_events(beats.unpad()[i], expected[1])
        assert_same_events(onsets.unpad()[i], librosa.onset.onset_detect(y=x))


@pytest.fixture(scope="module")
def envelopes():
    """Bursts of any density, over noise that breaks ties. A real envelope starts at zero too."""
    rng = np.random.default_rng(0)
    clips = [
        rng.random(n) ** rng.integers(1, 30) + 0.02 * rng.random(n)
        for n in rng.integers(40, 400, 20)
    ]
    clips = [np.pad(np.float32(clip), (1, 0)) for clip in clips]
    return clips, dsp.Padded(*nan_padded(clips, 400))


@pytest.mark.parametrize(
    "options",
    [
        {"backtrack": True, "units": "samples"},
        {"pre_max": 3, "post_max": 2.5, "pre_avg": 0, "post_avg": 20, "wait": 7, "units": "time"},
        {"normalize": False, "delta": 0.01, "wait": 0, "hop_length": 200},
    ],
)
def test_onsets_of_an_envelope_are_exact(envelopes, options, path):
    found = dsp.onset_detect(onset_envelope=envelopes[1], sample_rate=22050, **options)
    for row, clip in zip(found.unpad(), envelopes[0], strict=True):
        assert_close(row, librosa.onset.onset_detect(onset_envelope=clip, **options), 1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"start_bpm": 200, "tightness": 10, "units": "time"},
        {"bpm": 136.0, "trim": False, "units": "samples"},
        {"bpm": 123.0},
        {"prior": scipy.stats.uniform(150, 100), "hop_length": 300},
    ],
)
def test_beats_of_an_envelope_are_exact(envelopes, options, path):
    _, found = dsp.beat_track(onset_envelope=envelopes[1], sample_rate=22050, **options)
    for row, clip in zip(found.unpad(), envelopes[0], strict=True):
        assert_close(row, librosa_beats(clip, **options), 1e-6)


@pytest.mark.parametrize(
    "options", [{"std_bpm": 0.2, "start_bpm": 70}, {"ac_size": 2.5, "max_tempo": None}]
)
def test_tempo_of_an_envelope(envelopes, options):
    found = dsp.tempo(onset_envelope=envelopes[1], sample_rate=22050, **options)
    assert_close(found, [librosa.feature.tempo(onset_envelope=e, **options) for e in envelopes[0]])


def test_a_traced_tempo_for_each_row(envelopes):
    bpm = np.linspace(60, 200, 20, dtype=np.float32)[:, None]
    track = jax.jit(lambda e, bpm: dsp.beat_track(onset_envelope=e, sample_rate=22050, bpm=bpm))
    for row, clip, own in zip(track(envelopes[1], bpm)[1].unpad(), envelopes[0], bpm, strict=True):
        np.testing.assert_array_equal(row, librosa_beats(clip, bpm=own))


def test_silence_has_no_events_and_a_nan_shows(path):
    x = np.zeros((2, 30000), np.float32)
    x[1, 9000] = np.nan
    bpm, beats = dsp.beat_track(x, 22050)
    np.testing.assert_array_equal(bpm, [[0], [np.nan]])
    assert [row.tolist() for row in beats.unpad()] == [[], [-1]]
    silent, spoiled = dsp.onset_detect(x, 22050, units="time").unpad()
    np.testing.assert_array_equal([*silent, *spoiled], [np.nan])
    assert np.isnan(dsp.tempo(x, 22050)).tolist() == [[False], [True]]


@pytest.mark.parametrize("size", [0, 1, 2])
def test_the_shortest_envelopes(size, path):
    given = {"onset_envelope": np.zeros((2, size), np.float32), "sample_rate": 22050}
    assert not dsp.beat_track(**given)[1].lengths.any()
    assert not dsp.onset_detect(**given, backtrack=True).lengths.any()


@pytest.mark.parametrize("options", [{"top_db": 25}, {"top_db": 10, "ref": 0.1, "hop_length": 300}])
def test_split(batch, options, path):
    for row, x in zip(dsp.split(batch[1], **options).unpad(), batch[0], strict=True):
        np.testing.assert_array_equal(row.T, librosa.effects.split(x, **options))


def test_channels_are_split_together():
    x = noise(2, 9000) * (np.sin(np.arange(9000) / np.array([[300], [700]])) > 0.7)
    options = {"top_db": 20, "frame_length": 64, "hop_length": 32, "ref": 1.0}
    (found,) = dsp.split(x, channels=True, **options).unpad()
    np.testing.assert_array_equal(found.T, librosa.effects.split(x, **options))
    assert dsp.split(np.zeros(0)).unpad()[0].shape == (2, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: dsp.tempo(x), "sample_rate must be a number, got None"),
        (lambda x: dsp.tempo(x, 8000, onset_envelope=x), "x must .* onset_envelope; got both"),
        (lambda x: dsp.tempo(x, 8000, ac_size=0.1), "ac_size in frames must be from 2"),
        (lambda x: dsp.tempo(x, 8000, max_tempo=1), "max_tempo must be above 7.5"),
        (lambda x: dsp.tempo(x, 8000, prior=120), "prior must be a distribution"),
        (lambda x: dsp.beat_track(x, 8000, bpm=0), "bpm must be above"),
        (lambda x: dsp.beat_track(x, 8000, bpm=[90, 100]), r"bpm must broadcast to shape \(1,\)"),
        (lambda x: dsp.beat_track(x, 8000, units="s"), "units must be one of 'frames'"),
        (lambda x: dsp.onset_detect(x, 8000, post_max=0), "post_max must be above 0"),
        (lambda x: dsp.onset_detect(x, 8000, wait=-1), "wait must be from 0"),
        (lambda x: dsp.onset_strength(x, 8000, aggregate=max), "aggregate must be np.mean or"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(noise(4000))
