import collections
import gzip

import jax
import numpy as np
import pyebur128
import pyloudnorm
import pytest
import scipy.signal
from support import nan_padded, noise, tone

import jaxdsp as dsp


def stereo(*parts, rate=48000):
    """A 1 kHz sine in both channels, from (dBFS, seconds) pairs."""
    level = np.concatenate([np.full(round(s * rate), 10 ** (db / 20)) for db, s in parts])
    return np.tile(level * tone(1000, 1, len(level), rate), (2, 1)).astype(np.float32)


def libebur128(x, rate):
    mode = pyebur128.MeasurementMode
    state = pyebur128.R128State(len(x), rate, mode.MODE_I | mode.MODE_LRA)
    state.add_frames(np.ascontiguousarray(x.T).reshape(-1), x.shape[-1])
    return pyebur128.get_loudness_global(state), pyebur128.get_loudness_range(state)


def alike(data, **options):
    """The recordings in groups of one rate and one count of channels, which can form a batch."""
    groups = collections.defaultdict(list)
    for file in sorted([*(data / "speech").iterdir(), *(data / "music").iterdir()]):
        x, rate = dsp.io.load(file, **options)
        groups[rate, len(x)].append(x)
    return [(clips, rate) for (rate, _), clips in groups.items()]


def as_batch(clips):
    return dsp.Padded(*nan_padded(clips, max(x.shape[-1] for x in clips)))


def test_recordings_match_libebur128(data, path):
    for clips, rate in alike(data, sample_rate=48000):
        levels, spreads = np.transpose([libebur128(x, rate) for x in clips])
        batch = as_batch(clips)
        np.testing.assert_allclose(dsp.loudness(batch, rate), levels, atol=1e-3)
        # libebur128 takes a block each second, where Tech 3342 now asks for ten.
        blocks = dsp.short_term_loudness(batch, rate).unpad()
        np.testing.assert_allclose([tech_3342(row[::10]) for row in blocks], spreads, atol=1e-3)
        expected = [tech_3342(row) for row in blocks]
        np.testing.assert_allclose(dsp.loudness_range(batch, rate), expected, atol=1e-3)


def tech_3342(blocks):
    if not len(blocks := blocks[blocks >= -70]):
        return 0
    kept = np.sort(blocks[blocks >= 10 * np.log10(np.mean(10 ** (blocks / 10))) - 20])
    low, high = kept[np.floor((len(kept) - 1) * np.array([0.1, 0.95]) + 0.5 + 1e-9).astype(int)]
    return high - low


@pytest.mark.parametrize("rate", [11025, 44100, 48000])
def test_any_length_ends_where_libebur128_ends(rate):
    # The level rises, so one block more or less would show.
    x = (np.geomspace(0.01, 1, rate) * tone(997, 1, rate, rate))[None].astype(np.float32)
    for n in np.random.default_rng(0).integers(rate // 3, rate, 25):
        assert dsp.loudness(x[:, :n], rate) == pytest.approx(libebur128(x[:, :n], rate)[0], abs=0.2)


def test_an_incomplete_last_block_is_dropped(path):
    assert dsp.loudness(tone(997, 0.1, 21648, 48000), 48000) == pytest.approx(-23.01, abs=0.01)
    assert dsp.loudness(tone(997, 0.1, 19199, 48000), 48000) == -np.inf


@pytest.mark.parametrize(("name", "level"), [("AbsGate", -69.5), ("RelGate", -10.0)])
def test_the_itus_gating_files(data, name, level):
    packed = (data / f"public_files/pyloudnorm__1770-2_Comp_{name}Test.wav.gz").read_bytes()
    x, rate = dsp.io.load(gzip.decompress(packed))
    assert dsp.loudness(x, rate) == pytest.approx(level, abs=0.1)
    assert dsp.loudness(x, rate) == pytest.approx(libebur128(x, rate)[0], abs=1e-3)


def test_the_range_of_each_clip_in_a_batch(path):
    cases = [
        (-20, -30),
        (-20, -15),
        (-40, -20),
        (-50, -35, -20, -35, -50),
    ]  # EBU Tech 3342, 1 to 4.
    clips = [stereo(*((db, 20) for db in levels), rate=8000) for levels in cases]
    clips += [0 * clips[0], clips[0][:, :23999], np.where(clips[0] > 0.09, np.nan, clips[0])]
    found = dsp.loudness_range(dsp.Padded(*nan_padded(clips, 800_001)), 8000)
    np.testing.assert_allclose(found, [10, 5, 20, 15, 0, 0, np.nan], atol=0.01)


def test_the_meters_on_the_periodic_signals_of_tech_3341():
    short = dsp.short_term_loudness(stereo(*[(-20, 1.34), (-30, 1.66)] * 5), 48000)  # Case 9.
    momentary = dsp.momentary_loudness(stereo(*[(-20, 0.18), (-30, 0.22)] * 25), 48000)  # Case 12.
    np.testing.assert_allclose(np.concatenate([short, momentary]), -23, atol=0.1)
    assert dsp.loudness(stereo((-33, 20)), 48000) == pytest.approx(-33, abs=0.1)  # Case 2.


def test_recordings_match_pyloudnorm(data, path):
    for clips, rate in alike(data):
        # It would keep a part of a block.
        clips = [x[:, : x.shape[-1] - x.shape[-1] % (rate // 10)] for x in clips]
        expected = [pyloudnorm.Meter(rate).integrated_loudness(x.T.astype(float)) for x in clips]
        np.testing.assert_allclose(dsp.loudness(as_batch(clips), rate), expected, atol=0.1)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000, 96000, 192000])
def test_the_reference_sine_reads_minus_23_at_any_rate(rate):
    x = stereo((-23, 4), rate=rate)
    for meter in (dsp.loudness, dsp.momentary_loudness, dsp.short_term_loudness):
        np.testing.assert_allclose(meter(x, rate), -23, atol=0.03)


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 96000])
def test_the_weighting_is_the_recommendations_at_any_rate(rate):
    hz = np.array([30, 100, 500, 1500, 2500, 3500])
    shelf = [1.53512486, -2.69169619, 1.19839281, 1, -1.69065929, 0.73248077]
    response = scipy.signal.freqz_sos(
        [shelf, [1, -2, 1, 1, -1.99004745483, 0.99007225037]], hz, fs=48000
    )
    sines = tone(hz[:, None, None], 2**0.5, 2 * rate, rate)
    expected = 20 * np.log10(abs(response[1])) - 0.691
    np.testing.assert_allclose(dsp.momentary_loudness(sines, rate)[:, -1], expected, atol=0.03)


@pytest.mark.parametrize(
    "parts",
    [  # Cases 3, 4 and 5 of EBU Tech 3341.
        [(-36, 10), (-23, 60), (-36, 10)],
        [(-72, 10), (-36, 10), (-23, 60), (-36, 10), (-72, 10)],
        [(-26, 20), (-20, 20.1), (-26, 20)],
    ],
)
def test_gating(parts):
    assert dsp.loudness(stereo(*parts, rate=16000), 16000) == pytest.approx(-23, abs=0.1)


def test_surround_weights():
    levels = 10 ** (np.array([-28, -28, -24, -30, -30]) / 20)  # Case 6 of EBU Tech 3341.
    x = levels[:, None] * tone(1000, 1, 48000, 48000)
    assert dsp.loudness(x, 48000) == pytest.approx(-23, abs=0.1)
    assert dsp.loudness(np.insert(x, 3, 5 * x[0], 0), 48000) == pytest.approx(-23, abs=0.1)
    assert dsp.loudness(x[:4], 48000, channel_weights=[0, 0, 2, 0]) == pytest.approx(-24, abs=0.02)
    with pytest.raises(ValueError, match=r"channel_weights must be given for 4 channels"):
        dsp.loudness(x[:4], 48000)


def test_blocks_are_where_the_docs_say():
    levels = np.asarray(dsp.momentary_loudness(stereo((-40, 1), (-20, 1)), 48000))
    share = np.clip((np.arange(17) - 6) / 4, 0, 1)
    np.testing.assert_allclose(levels, 10 * np.log10(share * 1e-2 + (1 - share) * 1e-4), atol=0.03)


def test_silence_short_clips_and_nan(path):
    x = np.zeros((2, 1, 16000), np.float32)
    x[1, 0, 9000] = np.nan
    np.testing.assert_array_equal(dsp.loudness(x, 16000), [-np.inf, np.nan])
    assert dsp.loudness(noise(5600), 16000) == dsp.true_peak(x[0], 16000) == -np.inf
    np.testing.assert_array_equal(dsp.normalize_loudness(x[0], 16000, max_true_peak=-1), x[0])


@pytest.mark.parametrize(("divisor", "degrees"), [(4, 0), (4, 45), (6, 60), (8, 67.5)])
def test_true_peak_lies_between_samples(divisor, degrees):
    n = np.arange(4800)
    x = (
        0.5
        * np.sin(2 * np.pi * n / divisor + np.radians(degrees))
        * scipy.signal.windows.tukey(4800)
    )
    assert dsp.true_peak(np.stack([x, x / 2]), 48000) == pytest.approx(-6.02, abs=0.03)


def test_normalising_a_padded_batch_of_mono_clips(recordings):
    clips = [
        x[: 16000 * (3 + i)] for i, (x, rate) in enumerate(recordings.values()) if rate == 16000
    ]
    batch, targets = dsp.Padded(*nan_padded(clips, 200_000)), -16.0 - np.arange(len(clips))
    y = jax.jit(lambda x, target: dsp.normalize_loudness(x, 16000, target))(batch, targets)
    measured = [pyloudnorm.Meter(16000).integrated_loudness(clip) for clip in y.unpad()]
    np.testing.assert_allclose(measured, targets, atol=0.2)
    limited = dsp.normalize_loudness(batch, 16000, -3.0, max_true_peak=-1.0)
    np.testing.assert_allclose(dsp.true_peak(limited, 16000), -1, atol=1e-3)
