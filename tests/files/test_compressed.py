"""Files that FFmpeg decodes: whole, in slices, joined, cut and damaged."""

import io
import re
import shutil
import warnings

import numpy as np
import pytest
import soundfile
from media import KINDS, SECONDS, chirps, encode, plainly_decoded, remux, sample, sndfile
from support import error_db, tone

import jaxdsp as dsp

pytestmark = [pytest.mark.each_jax, pytest.mark.filterwarnings("error::UserWarning")]


def check_slices(file, whole, rate, count=4):
    """`info` and offsets agree with the whole."""
    frames = whole.shape[1]
    assert dsp.io.info(file)[:3] == (rate, len(whole), frames)
    starts = np.random.default_rng(frames).integers(frames, size=count)
    for first in (*starts, frames * 9 // 10, frames - 7, frames, frames + 9 * rate):
        part, _ = dsp.io.load(file, offset=first / rate, duration=0.5)
        np.testing.assert_allclose(part, whole[:, first : first + rate // 2], atol=1e-4)


def pitch(x, rate):
    return np.abs(np.fft.rfft(x, rate)).argmax()


@pytest.mark.parametrize(
    ("name", "seconds", "slack"),
    [
        ("vbr_piped.mp3", 65664 / 16000, 0),
        ("joined.mp3", 3, 0.1),
        ("joined.ogg", 3, 0.1),
        ("zeros_first.mp3", 1, 0.1),
        ("id3_then_zeros.mp3", 1, 0.1),
        ("cut_mid_frame.mp3", 1, 0.1),
        ("sweep.ogg", 4, 0),
        ("sweep.mp3", 4, 0),
        ("sweep.opus", 4, 0),
        ("sweep.webm", 4, 0.01),
        ("cut_copy.opus", 3, 0),
        ("reencoded_webm.opus", 4, 0),
        ("ima.wav", 1, 0),
        ("gsm.wav", 1, 0),
        ("tone.m4a", 1, 0),
        ("flac_in.oga", 1, 0),
        ("../public_files/pydub__bach.ogg", 133632 / 44100, 0),
        ("../public_files/audioread__test-1.mp3", 332928 / 22050, 0),
        ("../public_files/lhotse__common_voice_en_651325.mp3", 114048 / 48000, 0),
        ("../public_files/lhotse__stereo.sph", 1, 0),
    ],
)
def test_files_as_people_have_them_under_any_name(data, tmp_path, name, seconds, slack):
    file = shutil.copy(data / "file_variants" / name, tmp_path / "clip.flac")
    x, rate = dsp.io.load(file)
    assert abs(x.shape[1] / rate - seconds) <= slack
    check_slices(file, x, rate)
    if name.startswith(("joined", "zeros", "id3", "cut_mid")):
        assert pitch(x[0, rate // 4 : rate * 3 // 4], rate) == 440
    if name.startswith("joined"):
        assert pitch(x[0, -rate:], rate) == 880


@pytest.mark.parametrize("name", ["sweep.opus", "sweep.mp3", "sweep.ogg"])
def test_what_libsndfile_read_rightly_is_unchanged(data, name):
    file = data / "file_variants" / name
    assert dsp.io.info(file)[:4] == (16000, 1, 64000, 4)
    assert error_db(dsp.io.load(file)[0][0], soundfile.read(file)[0]) < -70


@pytest.mark.parametrize(
    ("container", "subtype"), [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS")]
)
def test_any_length_and_rate_has_the_info_that_libsndfile_gives(container, subtype):
    rng = np.random.default_rng(0)
    for frames in (100, 577, 3000, *rng.integers(100, 40_000, 12)):
        rate, channels = int(rng.choice([8000, 12000, 16000, 24000, 48000])), rng.integers(1, 3)
        content = sndfile(chirps(frames / rate, rate, channels, 0), rate, container, subtype)
        assert dsp.io.info(content) == (rate, channels, frames, frames / rate, container, subtype)
        x, expected = dsp.io.load(content)[0], soundfile.read(io.BytesIO(content), always_2d=True)
        # Opus decoders may delay its speech mode by different fractions of a sample.
        assert error_db(x, expected[0].T) < (-12 if subtype == "OPUS" else -90)


@pytest.mark.parametrize("suffix", ["flac", "ogg", "opus"])
def test_surround_comes_in_the_order_of_wav(data, suffix):
    x, rate = dsp.io.load(data / "file_variants" / f"surround.{suffix}")
    assert x.shape == (6, 48000)
    assert abs(dsp.host.loudness(x, rate) + 23) < 0.3


@pytest.mark.parametrize(
    ("container", "codec"), [("ipod", "aac"), ("ipod", "alac"), ("webm", "libopus")]
)
def test_so_does_that_of_phones_and_browsers(container, codec):
    pitches = [300, 400, 500, 60, 700, 800]
    x = np.array([tone(f, 0.2, 48000, 48000) for f in pitches], np.float32)
    y, rate = dsp.io.load(encode(x, 48000, container, codec))
    assert [pitch(row, rate) for row in y] == pitches


@pytest.mark.parametrize("suffix", ["ogg", "opus"])
@pytest.mark.parametrize("channels", [3, 4, 5, 6, 7, 8, 10])
def test_surround_is_saved_in_the_order_of_ogg(tmp_path, suffix, channels):
    pitches = list(range(40, 40 + 8 * channels, 8))
    dsp.io.save(tmp_path / f"a.{suffix}", [tone(f, 0.2, 48000, 48000) for f in pitches], 48000)
    assert [pitch(row, 48000) for row in dsp.io.load(tmp_path / f"a.{suffix}")[0]] == pitches


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_whole_and_in_slices(kind):
    content = sample(kind)
    x, rate = dsp.io.load(content)
    assert abs(x.shape[1] / rate - SECONDS) < 0.12
    if kind != "opus at 16 kHz":
        # After 1024 packets, AAC's noise is drawn afresh. See the next test.
        first = 20 * rate if dsp.io.info(content).subtype == "AAC" else -2048
        plain = plainly_decoded(content)[:, : x.shape[1]]
        np.testing.assert_allclose(x[:, :first], plain[:, :first], atol=1e-6)
    check_slices(content, x, rate)


def test_a_fresh_aac_decoder_leaves_no_seam():
    x = chirps(SECONDS, 48000, noise=0)
    content = encode(x, 48000, "ipod", "aac", codec_aac_pns="0", codec_aac_coder="fast")
    y, _ = dsp.io.load(content)
    np.testing.assert_array_equal(y, plainly_decoded(content)[:, : x.shape[1]])
    assert error_db(y, x) < -25


@pytest.mark.parametrize(
    ("container", "codec", "described"),
    [
        ("mp4", "aac", ("MP4", "AAC")),
        ("mov", "pcm_s24le", ("MP4", "PCM_S24LE")),
        ("matroska", "flac", ("MATROSKA", "FLAC")),
        ("webm", "libopus", ("MATROSKA", "OPUS")),
    ],
)
def test_the_sound_of_a_video(container, codec, described):
    x = chirps(2, 48000, 2, noise=0)
    content = encode(x, 48000, container, codec, video=True, title="cafe")
    assert b"cafe" in content
    content = content.replace(b"cafe", "caf\xe9".encode("latin-1"))
    assert error_db(dsp.io.load(content)[0], x) < -20
    assert dsp.io.info(content) == (48000, 2, 96000, 2, *described)


def test_videos_with_no_sound_or_with_two():
    x = chirps(1, 16000)
    with pytest.raises(ValueError, match="has no audio track"):
        dsp.io.load(encode(x, 16000, "mp4", "aac", video=True, tracks=0))
    with pytest.warns(UserWarning, match="has 2 audio tracks"):
        assert dsp.io.load(encode(x, 16000, "mp4", "aac", tracks=2))[0].shape == x.shape


def cover_art():
    size = bytes((60_000 >> shift) & 127 for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + size + np.random.default_rng(0).bytes(60_000)


WRITERS = {
    "ffmpeg's mp3": lambda x, rate: encode(x, rate, "mp3", "libmp3lame"),
    "lame's mp3": lambda x, rate: sndfile(x, rate, "MP3"),
    "tagged mp3": lambda x, rate: cover_art() + sndfile(x, rate, "MP3") + b"TAG" + bytes(125),
    "piped mp3": lambda x, rate: encode(x, rate, "mp3", "libmp3lame", piped=True),
    "vorbis": lambda x, rate: sndfile(x, rate, "OGG", compression_level=x.size % 7 / 7),
    "opus": lambda x, rate: encode(x, rate, "ogg", "libopus", fflags="bitexact"),
    "adts": lambda x, rate: encode(x, rate, "adts", "aac"),
    "webm": lambda x, rate: encode(x, rate, "webm", "libopus"),
    "wav": lambda x, rate: sndfile(x, rate, "WAV"),
    "aiff": lambda x, rate: sndfile(x, rate, "AIFF"),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("seconds", [(1, 11, 9), (20, 0.5)])
def test_joined_files_are_read_to_the_end(writer, seconds):
    parts = [chirps(length, 16000, noise=0) for length in seconds]
    content = b"".join(WRITERS[writer](x, 16000) for x in parts)
    x, rate = dsp.io.load(content)
    # Some of these keep each part's priming and padding.
    slack = 0.11 * len(seconds) * (writer not in ("vorbis", "opus", "wav", "aiff"))
    assert 0 <= x.shape[1] / rate - sum(seconds) <= slack
    assert abs(pitch(x[0, -4000:], rate) - pitch(parts[-1][0, -4000:], rate)) < 6
    check_slices(content, x, rate)


@pytest.mark.parametrize("writer", ["ffmpeg's mp3", "lame's mp3", "vorbis", "opus", "adts", "wav"])
def test_joined_files_of_different_forms_are_an_error(writer):
    content = WRITERS[writer](chirps(3, 16000), 16000) + WRITERS[writer](chirps(2, 24000, 2), 24000)
    with pytest.raises(ValueError, match="as files joined end to end may"):
        dsp.io.load(content)


@pytest.mark.filterwarnings("error")
def test_joined_mp4s_are_read_to_the_end():
    parts = [encode(chirps(seconds, 16000), 16000, "ipod", "aac") for seconds in (1, 2)]
    x, rate = dsp.io.load(content := b"".join(parts))
    np.testing.assert_array_equal(x, np.hstack([dsp.io.load(part)[0] for part in parts]))
    check_slices(content, x, rate)


@pytest.mark.parametrize("container", ["RF64", "AU"])
def test_a_file_joined_to_one_that_cannot_go_on_brings_a_warning(container):
    one = sndfile(x := chirps(1, 16000), 16000, container)
    with pytest.warns(UserWarning, match="has another file joined to its end"):
        assert dsp.io.load(one + one)[0].shape == x.shape


@pytest.mark.parametrize(
    "kind",
    [
        "mp3",
        "variable mp3",
        "vorbis",
        "opus",
        "webm",
        "fragmented mp4",
        "flac in ogg",
        "mp3 in wav",
    ],
)
def test_a_file_that_is_cut_short_gives_its_start_and_a_warning(kind):
    content, (whole, rate) = sample(kind)[: len(sample(kind)) * 3 // 4], dsp.io.load(sample(kind))
    with pytest.warns(UserWarning, match="cut short|damaged"):
        x, _ = dsp.io.load(content)
    assert 0.6 < x.shape[1] / whole.shape[1] < 0.8
    np.testing.assert_array_equal(x[:, :-1152], whole[:, : x.shape[1] - 1152])
    with warnings.catch_warnings(action="ignore"):
        check_slices(content, x, rate)


def test_a_last_part_that_has_only_begun_brings_a_warning():
    with pytest.warns(UserWarning, match=r"\(part 2 of 2\) could not be read"):
        x, rate = dsp.io.load(sample("vorbis") + sample("vorbis")[:100])
    assert x.shape == (2, SECONDS * rate)


def test_an_unfinished_m4a_is_named_as_such():
    with pytest.raises(ValueError, match="its index is missing"):
        dsp.io.load(sample("alac")[:100_000])


@pytest.mark.parametrize(
    "kind", ["mp3", "piped mp3", "vorbis", "opus", "webm", "m4a", "aac in matroska", "flac in ogg"]
)
@pytest.mark.parametrize(
    "junk", [bytes(2000), np.random.default_rng(1).bytes(2000)], ids=["0", "r"]
)
def test_damage_brings_a_warning_and_what_follows_is_kept(kind, junk):
    clean = sample(kind)
    (whole, rate), at = dsp.io.load(clean), len(clean) // 3
    content = clean[:at] + junk + clean[at + len(junk) :]
    with pytest.warns(UserWarning, match="damaged") as caught:
        x, _ = dsp.io.load(content)
    assert any(f"at {s}." in str(w.message) for w in caught for s in range(7, 13))
    assert abs(pitch(x[0, -rate:], rate) - pitch(whole[0, -rate:], rate)) < 31
    # An MP3 has no timestamps, so what is lost leaves no gap.
    assert "mp3" in kind or x.shape == whole.shape
    with warnings.catch_warnings(action="ignore"):
        check_slices(content, x, rate)


@pytest.mark.parametrize("kind", ["vorbis", "opus", "flac in ogg"])
@pytest.mark.parametrize("start", [0.256, 100])
def test_an_ogg_that_was_captured_in_mid_stream(kind, start):
    content, (whole, rate) = remux(sample(kind), "ogg", lambda _: start), dsp.io.load(sample(kind))
    x, _ = dsp.io.load(content)
    assert abs(x.shape[1] - whole.shape[1]) < 1024
    np.testing.assert_array_equal(x[:, : 29 * rate], whole[:, : 29 * rate])
    check_slices(content, x, rate)


@pytest.mark.parametrize("kind", ["vorbis", "flac in ogg"])
def test_a_lost_second_page_is_not_taken_for_that(kind):
    content = bytearray(sample(kind))
    pages = [match.start() for match in re.finditer(b"OggS", content)]
    content[pages[3] + 500] ^= 1  # The first two hold the headers.
    with pytest.warns(UserWarning, match="damaged"):
        assert dsp.io.load(content)[0].shape == dsp.io.load(sample(kind))[0].shape


@pytest.mark.parametrize("container", ["ogg", "webm", "mp4"])
def test_a_pause_in_the_timestamps_is_silence(container):
    content = remux(sample("opus"), container, lambda number: 2 * (number >= 500))
    with pytest.warns(UserWarning, match="timestamps skip ahead"):
        x, rate = dsp.io.load(content)
    assert abs(x.shape[1] / rate - SECONDS - 2) < 0.02
    assert np.count_nonzero(x[0] == 0) >= 2 * rate
    with warnings.catch_warnings(action="ignore"):
        check_slices(content, x, rate)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile '{name}'\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{path}\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfile://{path}\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "list.mp3"])
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, text, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(sample("mp3"))
    (tmp_path / name).write_text(text.format(name="other.mp3", path=tmp_path / "other.mp3"))
    for file in (name, (tmp_path / name).read_bytes()):
        for read in (dsp.io.load, dsp.io.info, lambda f: list(dsp.io.blocks(f, 100))):
            with pytest.raises(ValueError, match="could not be read as audio"):
                read(file)


def test_a_name_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(sample("mp3"))
    for name in ("concat:other.mp3|other.mp3", "file:other.mp3"):
        with pytest.raises(FileNotFoundError):
            dsp.io.load(name)
        (tmp_path / name).write_bytes(sndfile(chirps(1, 8000), 8000, "OGG"))
        assert dsp.io.info(name).frames == 8000


@pytest.mark.parametrize("writer", [*WRITERS, "m4a"])
def test_mutated_files_load_or_raise_cleanly(tmp_path, writer):
    x, rng, outcomes = chirps(2, 16000), np.random.default_rng(0), set()
    clean = encode(x, 16000, "ipod", "aac") if writer == "m4a" else WRITERS[writer](x, 16000)
    for trial in range(80):
        content = bytearray(clean)
        for position in rng.integers(-700, trial % 4 * 300, rng.integers(1, 12)):
            content[position] = rng.choice([0, 255, rng.integers(256)])
        content = content[: rng.integers(1, len(clean))] if trial % 3 == 0 else content
        (tmp_path / "clip").write_bytes(content)
        try:
            with warnings.catch_warnings(action="ignore"):
                outcomes.add(dsp.io.load(tmp_path / "clip", offset=trial % 2 / 4)[0].ndim)
                dsp.io.info(content)
        except ValueError as error:
            outcomes.add(str(error).startswith((str(tmp_path), f"<{len(content)} bytes>")))
    assert 2 in outcomes
    assert outcomes <= {2, True}


def test_noise_and_text_are_not_audio():
    rng = np.random.default_rng(0)
    for content in (*(rng.bytes(n) for n in rng.integers(1, 30_000, 200)), b"<html>404</html>"):
        with pytest.raises(ValueError, match="could not be read as audio"):
            dsp.io.load(content)
