"""Layouts that a file states, and mixing or choosing its channels."""

import io
import pickle
import struct

import av
import numpy as np
import pytest
from media import chirps, sndfile
from support import assert_close, tone

import jaxdsp as dsp

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
LEVELS = {"FL": 0.1, "FC": 0.2, "FR": 0.05, "SL": 0.15, "SR": 0.08, "LFE": 0.5}
FILM = np.float32([tone(1000, level, 48000, 48000) for level in LEVELS.values()])
# Core Audio's tag for L C R Ls Rs LFE, no bitmap, and no descriptions.
FILM_TAG = struct.pack(">III", 123 << 16 | 6, 0, 0)


def test_a_layout_that_is_not_the_usual_one(data):
    file = data / "file_variants" / "two_one.wav"
    info, (x, rate) = dsp.io.info(file), dsp.io.load(file)
    assert info.layout == pickle.loads(pickle.dumps(info)).layout == ("FL", "FR", "LFE")
    assert dsp.loudness(x, rate, layout=info.layout) == pytest.approx(-20, abs=0.05)


def in_film_order(container):
    if container == "MOV":
        with av.open(target := io.BytesIO(), "w", "mov") as file:
            stream = file.add_stream("pcm_f32le", 48000, layout="+".join(LEVELS))
            frame = av.AudioFrame.from_ndarray(
                FILM.T.reshape(1, -1).copy(), "flt", "+".join(LEVELS)
            )
            frame.rate, frame.pts = 48000, 0
            file.mux(stream.encode(frame) + stream.encode(None))
        return target.getvalue()
    content = sndfile(FILM, 48000, container, "PCM_24")
    if container == "CAF":
        return content.replace(b"data", b"chan" + struct.pack(">Q", 12) + FILM_TAG + b"data", 1)
    body = content[8:].replace(b"SSND", b"CHAN" + struct.pack(">I", 12) + FILM_TAG + b"SSND", 1)
    return b"FORM" + struct.pack(">I", len(body)) + body


@pytest.mark.parametrize("container", ["MOV", "AIFF", "CAF"])
def test_film_order_loads_in_wavs_order(container):
    content = in_film_order(container)
    (x, rate), layout = dsp.io.load(content), dsp.io.info(content).layout
    assert layout[:4] == ("FL", "FR", "FC", "LFE")
    assert_close(x, FILM[[0, 2, 1, 5, 3, 4]])
    assert_close(dsp.io.load(content, channel=3, offset=0.5)[0], FILM[5:, 24000:])
    # A sine of amplitude 1 in one channel is -3.01 LUFS.
    expected = 10 * np.log10((0.1**2 + 0.2**2 + 0.05**2 + 1.41 * (0.15**2 + 0.08**2)) / 2)
    for level in (dsp.loudness(x, rate), dsp.loudness(x, rate, layout=layout)):
        assert level == pytest.approx(expected, abs=0.02)


def test_layouts_that_are_usual_or_not_stated():
    def layout(channels, container):
        return dsp.io.info(sndfile(FILM[:channels, :99], 48000, container)).layout

    assert [layout(1, "WAV"), layout(2, "AIFF")] == [("FC",), ("FL", "FR")]
    assert layout(4, "FLAC") == layout(4, "OGG") == ("FL", "FR", "BL", "BR")
    assert layout(6, "WAV") is layout(6, "CAF") is layout(3, "MAT5") is None


def test_back_channels_are_surrounds_only_where_there_are_no_side_ones():
    def gain(name, *others):
        x = np.concatenate([FILM[:1], np.zeros((len(others), 48000), np.float32)])
        return float(dsp.loudness(x, 48000, layout=(name, *others)) - dsp.loudness(x[0], 48000))

    gains = gain("BL", "BR"), gain("BL", "SL"), gain("SL", "BL"), gain("TFL")
    assert gains == pytest.approx([1.49, 0, 1.49, 0], abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": ("FL", "FR")}, "layout must be a name for each of 3 channels"),
        ({"layout": ("FL", "FR", "sub")}, "each of layout must be one of 'FL'.* got 'sub'"),
        (
            {"layout": ("FL", "FR", "FC"), "channel_weights": [1, 1, 1]},
            "must be None with a layout",
        ),
    ],
)
def test_bad_layouts(options, message):
    with pytest.raises(ValueError, match=message):
        dsp.loudness(FILM[:3], 48000, **options)


@pytest.mark.parametrize(("gain", "outcome"), [(-1, "it is silent"), (-0.9, "23 dB are lost")])
def test_a_mix_that_cancels_is_named_and_a_channel_can_be_chosen(gain, outcome):
    left = chirps(2, 16000)
    content = sndfile(np.concatenate([left, gain * left]), 16000, "WAV", "FLOAT")
    for read in (
        lambda **options: dsp.io.load(content, mono=True, **options)[0],
        lambda **options: np.hstack(list(dsp.io.blocks(content, 999, mono=True, **options))),
        lambda **options: dsp.data.AudioSource(content, sample_rate=16000, **options)[0][None],
    ):
        with pytest.warns(UserWarning, match=f"channels that cancel .* {outcome}.* channel=0"):
            read()
        np.testing.assert_array_equal(read(channel=0), left)
        np.testing.assert_array_equal(read(channel=1), gain * left)
        with pytest.raises(ValueError, match=r"channel, for <.*>, must be from 0 to 1, got 2"):
            read(channel=2)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 0), (1, -0.3), (1, 0, 0, 0, 0, 0, 0, 0)])
def test_other_mixes_bring_no_warning(gains):
    x = np.float32(gains)[:, None] * chirps(1, 16000)
    mixed = dsp.io.load(sndfile(x, 16000, "WAV", "FLOAT"), mono=True)[0]
    np.testing.assert_allclose(mixed[0], x.mean(0), atol=1e-7)
