import contextlib
import io
import struct
import warnings

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile
from media import chirps, encode, plainly_decoded, sndfile
from support import assert_close, error_db, noise, tone

import jaxdsp as dsp

STEREO = np.stack([tone(440, 0.5, 100_000), tone(1000, 0.25, 100_000)]).astype(np.float32)


def wav_bytes(
    samples,
    *,
    channels=1,
    width=2,
    rate=16000,
    before=b"",
    after=b"",
    size=None,
    extensible=False,
    order="<",
):
    tag = 0xFFFE if extensible else 1
    block = channels * width
    fmt = struct.pack(order + "HHIIHH", tag, channels, rate, rate * block, block, 8 * width)
    if extensible:
        fmt += struct.pack("<HHI", 22, 8 * width, 3) + bytes.fromhex(
            "0100000000001000800000aa00389b71"
        )
    data = b"".join(
        s.to_bytes(width, "little" if order == "<" else "big", signed=True) for s in samples
    )
    body = b"WAVEfmt " + struct.pack(order + "I", len(fmt)) + fmt + before
    body += b"data" + struct.pack(order + "I", len(data) if size is None else size) + data + after
    total = len(body) if size is None else min(size + 36, 2**32 - 1)
    return (b"RIFF" if order == "<" else b"RIFX") + struct.pack(order + "I", total) + body


@pytest.fixture
def load_bytes(tmp_path):
    def load(content, **options):
        (tmp_path / "clip.wav").write_bytes(content)
        return dsp.io.load(tmp_path / "clip.wav", **options)[0]

    return load


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_every_wav_variant(data):
    files = sorted((data / "wav_variants").iterdir())
    assert len(files) == 18
    for file in files:
        if "ulaw" in file.name:
            content = file.read_bytes()
            code = 255 - np.frombuffer(content[content.index(b"data") + 8 :][:9], np.uint8).astype(
                int
            )
            magnitude = ((code & 15) * 8 + 132 << (code >> 4 & 7)) - 132
            rate, expected = 8000, np.where(code & 128, -magnitude, magnitude) / 32768
        else:
            rate, expected = scipy.io.wavfile.read(file)
            if expected.dtype.kind in "iu":
                expected = expected / 2.0 ** (8 * expected.itemsize - 1) - (
                    expected.dtype.kind == "u"
                )
        x, found = dsp.io.load(file, dtype=np.float64)
        np.testing.assert_array_equal(x, np.atleast_2d(expected.T), file.name)
        assert dsp.io.info(file)[:3] == (rate, *x.shape) == (found, *x.shape)


def test_extensible_24_bit(load_bytes):
    content = wav_bytes(
        [4194304, -8388608, 1, -1], channels=2, width=3, rate=96000, extensible=True
    )
    assert load_bytes(content).T.tolist() == [[0.5, -1], [2**-23, -(2**-23)]]


@pytest.mark.parametrize("size", [None, 0])
def test_an_odd_sized_chunk(load_bytes, size):
    content = wav_bytes([0, 16384, -32768, 32767], before=b"odd!\3\0\0\0abc\0", size=size)
    assert load_bytes(content).tolist() == [[0, 0.5, -1, 32767 / 32768]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [0, 1000, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize(("width", "order"), [(2, "<"), (3, ">"), (5, "<"), (8, ">")])
def test_unfinished_headers_give_the_samples_that_are_there(load_bytes, size, width, order):
    half = 1 << (8 * width - 2)
    content = wav_bytes(
        [half, -half, 0, half, half], channels=2, width=width, size=size, order=order, rate=1
    )
    # The other sizes are placeholders, which claim nothing.
    with pytest.warns(UserWarning, match="cut short") if size == 1000 else contextlib.nullcontext():
        assert load_bytes(content).tolist() == [[0.5, 0], [-0.5, 0.5]]
        assert load_bytes(content, offset=1).tolist() == [[0], [0.5]]


@pytest.mark.parametrize("container", ["WAV", "RF64", "W64", "AIFF", "AU", "CAF"])
def test_a_file_that_holds_less_than_it_claims_warns(container):
    content = sndfile(STEREO[:, :9000], 16000, container, "FLOAT")
    with pytest.warns(UserWarning, match="is cut short"):
        x, _ = dsp.io.load(content[:-800])
    np.testing.assert_array_equal(x, STEREO[:, : x.shape[1]])
    assert 8890 < x.shape[1] <= 8900


@pytest.mark.filterwarnings("error")
def test_what_follows_the_claimed_audio_warns_unless_it_is_metadata(load_bytes):
    for after in (b"LIST\4\0\0\0INFO", b"TAG" + b"x" * 125, bytes(500), b"\1\2"):
        assert load_bytes(wav_bytes(range(100), after=after)).shape == (1, 100)
    with pytest.warns(UserWarning, match="has 160 bytes after the audio that its header claims"):
        assert load_bytes(wav_bytes(range(100), size=40)).shape == (1, 20)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("size", "after"),
    [(4000, b""), (4000, b"LIST\4\0\0\0INFO"), (2**32 - 1, b""), (0x7FFFF000, b""), (0, b"")],
)
def test_a_wav_past_4_gib(tmp_path, size, after):
    frames, head = (2**32 + 4000) // 4, wav_bytes([], channels=2, size=size)
    with open(tmp_path / "long.wav", "wb") as file:
        file.write(head + struct.pack("<hh", 8192, 0))
        file.seek(len(head) + 4 * frames - 4)
        file.write(struct.pack("<hh", 16384, -16384) + after)
    assert dsp.io.info(file.name) == (16000, 2, frames, frames / 16000, "WAV", "PCM_16")
    assert dsp.io.load(file.name, duration=1 / 16000)[0].tolist() == [[0.25], [0]]
    assert dsp.io.load(file.name, offset=(frames - 2) / 16000)[0].tolist() == [[0, 0.5], [0, -0.5]]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    "container", sorted({*soundfile.available_formats()} - {"RAW", "SD2", "MP3", "OGG"})
)
def test_every_format_of_libsndfile_is_recognised_and_cut_exactly(container):
    checked = 0
    for subtype in soundfile.available_subtypes(container):
        try:
            content = sndfile(chirps(1.2, 8000), 8000, container, subtype)
            with soundfile.SoundFile(io.BytesIO(content)) as file:
                expected, rate = file.read(file.frames, "float32"), file.samplerate
        except soundfile.LibsndfileError:
            continue  # It lists more than it can write.
        x, info = dsp.io.load(content)[0][0], dsp.io.info(content)
        assert (info.sample_rate, info.frames, info.format) == (rate, len(x), container)
        # A WAV's `fact` chunk tells its audio from the padding of its last block.
        assert len(x) == len(expected) or (container, len(x)) == ("WAV", 9600)
        np.testing.assert_array_equal(x, expected[: len(x)])
        part = dsp.io.load(content, offset=3001 / rate, duration=999 / rate)[0][0]
        np.testing.assert_array_equal(part, x[3001:4000])
        checked += 1
    assert checked


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_long_files_of_several_channels(subtype, channels, dtype):
    content = sndfile(chirps(2**17 / 8000 + 1, 8000, channels), 8000, "WAV", subtype)
    expected = soundfile.read(io.BytesIO(content), dtype=dtype, always_2d=True)[0].T
    np.testing.assert_array_equal(dsp.io.load(content, dtype=dtype)[0], expected, strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *((name, "pcm_s16le") for name in ("wav", "w64", "caf")),
        ("aiff", "pcm_s16be"),
        ("au", "pcm_s16be"),
        ("flac", "flac"),
    ],
)
def test_whatever_was_written_to_a_pipe_is_whole(load_bytes, container, codec):
    content = encode(STEREO, 16000, container, codec, piped=True)
    assert_close(load_bytes(content), STEREO, 1e-4)
    assert_close(dsp.io.load(content, offset=5)[0], STEREO[:, 80000:], 1e-4)
    assert dsp.io.info(content).frames == 100_000


def test_a_flac_behind_an_id3_tag():
    content = b"ID3\4\0\0\0\0\1\0" + bytes(128) + sndfile(STEREO, 16000, "FLAC")
    with warnings.catch_warnings(action="error"):
        assert_close(dsp.io.load(content, offset=1)[0], STEREO[:, 16000:], 1e-4)


def test_metadata_after_an_empty_data_chunk_is_not_audio(load_bytes):
    assert load_bytes(wav_bytes([], after=b"LIST\4\0\0\0INFO")).shape == (1, 0)


@pytest.mark.parametrize("suffix", ["wav", "FLAC", "ogg", "mp3", "aif", "rf64", "opus"])
def test_round_trip_and_truncation(tmp_path, suffix):
    file = tmp_path / f"clip.{suffix}"
    original = STEREO + 0.002 * noise(2, 100_000)
    dsp.io.save(file, original, 16000)
    whole, rate = dsp.io.load(file)
    assert (rate, whole.dtype, whole.flags.c_contiguous) == (16000, np.float32, True)
    assert error_db(whole, original) < (-20 if suffix in ("ogg", "mp3", "opus") else -120)
    assert error_db(dsp.io.load(file, offset=1.5, duration=0.5)[0], whole[:, 24000:32000]) < -90
    assert dsp.io.load(file, offset=100)[0].shape == (2, 0)

    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
    with warnings.catch_warnings(action="ignore"):
        part, _ = dsp.io.load(file)
    assert 30_000 < part.shape[1] == dsp.io.info(file).frames < 80_000
    # Opus is low-pass filtered to its rate, which blurs the cut.
    kept = part.shape[1] - 32 * (suffix == "opus")
    np.testing.assert_allclose(part[:, :kept], whole[:, :kept], atol=1e-6)


def test_flac_that_is_piped_cut_or_damaged(tmp_path):
    file = tmp_path / "clip.flac"
    soundfile.write(file, 0.2 * noise(100_000), 16000)
    content, expected = file.read_bytes(), soundfile.read(file, dtype="float32")[0]
    file.write_bytes(content[:22] + bytes(4) + content[26:])
    np.testing.assert_array_equal(dsp.io.load(file)[0][0], expected)
    assert dsp.io.info(file).frames == 100_000
    file.write_bytes(content[:-9000])
    with pytest.warns(UserWarning, match="of the 100000 frames"):
        dsp.io.load(file)
    file.write_bytes(content[:9000] + bytes(300) + content[9300:])
    with pytest.raises(ValueError, match=r"clip\.flac is damaged"):
        dsp.io.load(file)


def test_mono_and_resampling(tmp_path):
    soundfile.write(tmp_path / "clip.wav", STEREO.T, 16000, "FLOAT")
    x, rate = dsp.io.load(tmp_path / "clip.wav", sample_rate=8000, mono=True)
    assert (x.shape, rate) == ((1, 50000), 8000)
    assert_close(x[0, 100:-100], STEREO.mean(0)[::2][100:-100])


def test_files_that_are_not_audio(tmp_path, load_bytes):
    with pytest.raises(FileNotFoundError):
        dsp.io.load(tmp_path / "missing.wav")
    with pytest.raises(ValueError, match="regular file"):
        dsp.io.load(tmp_path)
    with pytest.raises(ValueError, match="the file is empty"):
        load_bytes(b"")
    with pytest.raises(ValueError, match=r"clip\.wav could not be read as audio"):
        load_bytes(b"some text, not audio")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("width", [2, 6])
def test_mutated_headers_load_or_raise_cleanly(load_bytes, width):
    rng, outcomes = np.random.default_rng(0), set()
    for trial in range(1500):
        content = bytearray(
            wav_bytes(
                range(24),
                channels=2,
                width=width,
                extensible=trial % 2,
                size=[None, 0][trial % 3 == 0],
            )
        )
        for position in rng.integers(0, 70, rng.integers(1, 4)):
            content[position] = rng.choice([0, 1, 255, rng.integers(256)])
        try:
            x = load_bytes(content[: rng.choice([len(content), rng.integers(1, len(content))])])
            outcomes.add(x.ndim)
        except ValueError as error:
            outcomes.add("clip.wav" in str(error))
    assert outcomes == {2, True}


@pytest.mark.parametrize(
    ("name", "x", "options", "message"),
    [
        ("a.flac", [0.0, 1.5], {}, "within ±1 .* peak of 1.5"),
        ("a.wav", [0.0, np.nan], {}, "x must be finite"),
        ("a.wav", np.zeros((1000, 2)), {}, r"got \(1000, 2\)"),
        ("a.wav", np.zeros(4, np.int16), {}, "real floats"),
        ("a.txt", [0.0], {}, "audio suffix"),
        ("a.wav", [0.0], {"subtype": "VORBIS"}, "subtype must be one of"),
        ("a.flac", np.zeros((9, 10)), {}, "9 channels"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, name, x, options, message):
    (tmp_path / name).write_text("old")
    with pytest.raises((ValueError, TypeError, OSError), match=message):
        dsp.io.save(tmp_path / name, x, 16000, **options)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize(
    ("name", "decibels"), [("depth32.flac", -80), ("alac.caf", -80), ("yamaha.wav", -15)]
)
def test_encodings_that_libsndfile_lacks_in_its_own_containers(data, name, decibels):
    x, rate = dsp.io.load(data / "file_variants" / name)
    assert dsp.io.info(data / "file_variants" / name).frames == 8192
    assert error_db(x[0], tone(440, 0.5, 8192, rate)) < decibels


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "flac"), ("aiff", "adpcm_ima_ws"), ("w64", "pcm_s64le"), ("ircam", "pcm_s24le")],
)
def test_more_of_those(container, codec):
    content = encode(chirps(1, 8000), 8000, container, codec)
    x = dsp.io.load(content)[0]
    assert_close(x, plainly_decoded(content))
    np.testing.assert_array_equal(dsp.io.load(content, offset=0.5)[0], x[:, 4000:])


def test_an_offset_in_joined_flac(data):
    file = data / "file_variants" / "joined.flac"
    assert dsp.io.info(file).duration == 12
    for offset, hz in ((2, 440), (6, 880)):
        x, _ = dsp.io.load(file, offset=offset, duration=0.5)
        assert 2 * abs(np.fft.rfft(x[0])).argmax() == hz


@pytest.mark.parametrize("seconds", [(20, 20), (20, 0.1), (0.1, 20), (9, 9, 9), (4,) * 9])
def test_joined_flacs_of_any_lengths(seconds):
    parts = [0.1 * noise(1, round(s * 16000), seed=i) for i, s in enumerate(seconds)]
    content, x = b"".join(sndfile(part, 16000, "FLAC") for part in parts), np.hstack(parts)
    assert dsp.io.info(content).frames == x.shape[1]
    for start in range(0, x.shape[1] - 800, 48000):
        part = dsp.io.load(content, offset=start / 16000, duration=0.05)[0]
        assert_close(part, x[:, start : start + 800], 1e-3)


def test_an_offset_in_one_long_flac_reads_little_of_it():
    class Counting(io.BytesIO):
        count = 0

        def read(self, size=-1):
            self.count += len(data := super().read(size))
            return data

    file = Counting(sndfile(0.1 * noise(1, 3_000_000), 16000, "FLAC"))
    assert dsp.io.load(file, offset=100, duration=1)[0].shape == (1, 16000)
    assert file.count < len(file.getvalue()) / 10
