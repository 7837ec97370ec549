"""Bytes, file objects, blocks, and opening files beside threads and forks."""

import io
import os
import signal
import tracemalloc
import zipfile

import numpy as np
import pytest
import soundfile
from media import Pipe, chirps, encode, sample, sndfile
from support import assert_close, run_python, tone

import jaxdsp as dsp

pytestmark = [pytest.mark.each_jax, pytest.mark.filterwarnings("error::UserWarning")]
STEREO = chirps(3, 44100, 2)


@pytest.fixture(params=["WAV", "FLAC", "MP3", "OGG", "ipod"], scope="module")
def content(request):
    if request.param == "ipod":
        return encode(STEREO, 44100, "ipod", "aac")
    return sndfile(STEREO, 44100, request.param)


def test_bytes_and_file_objects_are_read_as_the_path_is(content, tmp_path):
    (tmp_path / "clip").write_bytes(content)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("clip", content)
    expected, info = dsp.io.load(tmp_path / "clip", offset=1)[0], dsp.io.info(tmp_path / "clip")
    assert_close(expected, STEREO[:, 44100:], 0.7)
    with open(tmp_path / "clip", "rb") as file, zipfile.ZipFile(tmp_path / "a.zip") as archive:
        file.read(5)
        for given in (content, bytearray(content), memoryview(content), file, archive.open("clip")):
            assert dsp.io.info(given) == info
            np.testing.assert_array_equal(dsp.io.load(given, offset=1)[0], expected)
        assert file.tell() == 5
    np.testing.assert_array_equal(dsp.io.load(Pipe(content), offset=1)[0], expected)


@pytest.mark.parametrize("error", [ConnectionResetError, KeyboardInterrupt])
def test_a_read_that_fails_is_not_taken_for_the_end(content, error):
    class Failing(io.BytesIO):
        def read(self, count):
            if self.tell() <= len(content) * 0.7 < self.tell() + count:
                if error is not KeyboardInterrupt:
                    raise error
                signal.raise_signal(signal.SIGINT)
            return super().read(count)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error):
            dsp.io.load(Failing(content))
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("given", [io.StringIO("text"), 3, None, np.zeros(4)])
def test_other_things_are_not_files(given):
    with pytest.raises(TypeError, match="path must be a path, a file's bytes or a binary file"):
        dsp.io.load(given)


def test_no_descriptor_is_left_open(content, tmp_path):
    (tmp_path / "clip").write_bytes(content)
    (tmp_path / "broken").write_bytes(content[:20])
    dsp.io.info(tmp_path / "clip")
    before = len(os.listdir("/dev/fd"))
    dsp.io.load(tmp_path / "clip", offset=2)
    next(dsp.io.blocks(tmp_path / "clip", 10))
    with pytest.raises(ValueError, match="could not be read"):
        dsp.io.load(tmp_path / "broken")
    assert len(os.listdir("/dev/fd")) == before


@pytest.mark.parametrize(
    "options", [{}, {"sample_rate": 16000, "mono": True}, {"sample_rate": 48000}]
)
def test_blocks_join_to_the_whole(content, options):
    blocks = list(dsp.io.blocks(content, 7001, **options))
    assert {block.shape[1] for block in blocks[:-1]} == {7001}
    assert all(block.dtype == np.float32 and block.flags.c_contiguous for block in blocks)
    assert_close(np.concatenate(blocks, axis=1), dsp.io.load(content, **options)[0])


@pytest.mark.parametrize(("rate", "target"), [(44100, 16000), (8000, 48000), (8001, 8000)])
def test_blocks_are_resampled_without_seams(path, rate, target):
    content = sndfile(tone(440, 0.5, 20 * rate + 1, rate)[None], rate, "WAV", "FLOAT")
    (x,) = dsp.io.blocks(content, 10**8, sample_rate=target)
    assert x.shape == (1, 20 * target + -(-target // rate))
    assert_close(x[0, 999:-999], tone(440, 0.5, x.size, target)[999:-999], 1e-4)


def test_blocks_warn_and_check_their_arguments():
    with pytest.warns(UserWarning, match="cut short"):
        list(dsp.io.blocks(sample("mp3")[:9000], 1000))
    with pytest.raises(ValueError, match="block_size must be from 1"):
        dsp.io.blocks("unopened.wav", 0)
    assert list(dsp.io.blocks(sndfile(np.zeros((1, 0)), 8000, "WAV"), 9, sample_rate=100)) == []


@pytest.mark.parametrize("container", ["FLAC", "MP3"])
def test_an_hour_in_blocks_takes_little_memory(container):
    if container == "MP3":
        content = 60 * encode(np.zeros((1, 480_000), np.float32), 8000, "mp3", "libmp3lame")
    else:
        content = sndfile(np.broadcast_to(np.int16(0), (1, 3600 * 8000)), 8000, container)
    tracemalloc.start()
    frames = sum(block.shape[1] for block in dsp.io.blocks(content, 2**16, sample_rate=16000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 3600 <= frames / 16000 < 3610
    assert peak < 12e6 < frames * 4 / 10


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "opus", "mp3", "aiff", "caf"])
def test_zero_frames_load_again_or_are_refused(tmp_path, suffix):
    file = tmp_path / f"empty.{suffix}"
    if suffix in ("flac", "opus", "mp3"):
        with pytest.raises(ValueError, match="x must have at least one frame"):
            dsp.io.save(file, np.zeros((2, 0)), 16000)
        assert not list(tmp_path.iterdir())
    else:
        dsp.io.save(file, np.zeros((2, 0)), 16000)
        assert dsp.io.load(file)[0].shape == (2, dsp.io.info(file).frames) == (2, 0)


def test_saving_to_a_file_object(tmp_path):
    pipe = Pipe()
    dsp.io.save(pipe, STEREO, 44100, format="flac")
    with open(tmp_path / "clip.wav", "wb") as file:
        dsp.io.save(file, STEREO, 44100)
    for saved in (io.BytesIO(pipe.buffer.getvalue()), tmp_path / "clip.wav"):
        assert_close(soundfile.read(saved)[0].T, STEREO, 1e-6)
    with pytest.raises(ValueError, match=r"or format be one, got <BytesIO>"):
        dsp.io.save(io.BytesIO(), STEREO, 44100)
    with pytest.raises(ValueError, match=r"format must be an audio suffix .* got 'm4a'"):
        dsp.io.save(io.BytesIO(), STEREO, 44100, format="m4a")


def test_a_child_forked_while_a_thread_opens_or_imports_can_load(tmp_path):
    for name, container in (("a.wav", "WAV"), ("a.ogg", "OGG")):
        (tmp_path / name).write_bytes(sndfile(STEREO[:, :9000], 44100, container))
    script = """
import io, os, signal, sys, threading, time, warnings
import soundfile, jaxdsp as dsp
warnings.simplefilter("ignore")
os.chdir(sys.argv[1])
assert "av" not in sys.modules

def fork_and_load():
    if (child := os.fork()) == 0:
        signal.alarm(60)
        shapes = {dsp.io.load(name, sample_rate=14700)[0].shape for name in ("a.wav", "a.ogg")}
        os._exit(shapes != {(2, 3000)})
    assert os.waitpid(child, 0)[1] == 0

class Stalled(io.BytesIO):
    def readinto(self, out):
        inside.set(), done.wait()
        return super().readinto(out)

inside, done = threading.Event(), threading.Event()
opening = threading.Thread(target=soundfile.info, args=[Stalled(open("a.wav", "rb").read())])
opening.start(), inside.wait(), fork_and_load(), done.set(), opening.join()

class SlowImports:
    def find_spec(self, name, *_):
        if name.startswith(("av.", "scipy.fft.")) and not inside.is_set():
            inside.set(), time.sleep(0.3)

sys.meta_path.insert(0, SlowImports())
for rate in (None, 14700):
    inside.clear()
    loading = threading.Thread(target=lambda: dsp.io.load("a.ogg", sample_rate=rate))
    loading.start()
    assert inside.wait(60)
    fork_and_load(), loading.join()
"""
    run_python(script, tmp_path)
