import io
import itertools
import json
import pickle
import re
import threading

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from media import chirps, encode, sndfile
from support import assert_close, run_python, tone

import jaxdsp as dsp
from jaxdsp._cli.main import main
from jaxdsp.data import AudioSource, FeatureSource, Segment


@pytest.fixture
def folder(tmp_path):
    for i in range(23):
        rate = [16000, 44100][i % 2]
        soundfile.write(
            tmp_path / f"{i:02}.flac", tone(100 * (i + 1), 0.5, rate * (i + 3) // 50, rate), rate
        )
    return tmp_path


def test_the_source_decodes_and_resamples(folder):
    source = dsp.data.AudioSource(folder, sample_rate=16000)
    assert (
        source.lengths.tolist()
        == [len(clip) for clip in source]
        == [320 * (i + 3) for i in range(23)]
    )
    assert_close(source[5][100:-100], tone(600, 0.5, 2560)[100:-100], 1e-3)
    with pytest.raises(FileNotFoundError):
        dsp.data.AudioSource(folder / "typo", sample_rate=16000)


class Rows:
    """A dataset that makes each row when it is asked for."""

    def __init__(self, count):
        self.count, self.asked = count, []

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        assert type(index) is int
        self.asked.append(index)
        return sndfile(np.full((1, 10 + index % 90), 0.25), 8000, "WAV")


def test_a_sequence_is_read_only_where_it_is_indexed():
    rows = Rows(10**9)
    source = AudioSource(rows, sample_rate=8000)
    assert (len(source), rows.asked) == (10**9, [])
    assert source[np.int64(5)].tolist() == [0.25] * 15
    assert len(source[-1]) == 10 + (10**9 - 1) % 90
    assert rows.asked == [5, 10**9 - 1]
    assert repr(source) == repr(AudioSource(Rows(10**9), sample_rate=8000))
    with pytest.raises(IndexError):
        source[10**9]


def test_lengths_are_read_on_several_threads_with_a_bar_on_a_terminal(monkeypatch, capsys):
    info, together, threads = dsp.io.info, threading.Barrier(2, timeout=60), set()

    def watched(file):
        if len(threads) < 2 and threading.get_ident() not in threads:
            threads.add(threading.get_ident())
            together.wait()
        return info(file)

    monkeypatch.setattr(dsp.io, "info", watched)
    expected = [2 * (10 + i % 90) for i in range(300)]
    assert AudioSource(Rows(300), sample_rate=16000).lengths.tolist() == expected
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert AudioSource(Rows(300), sample_rate=16000).lengths.tolist() == expected
    assert "100%" in capsys.readouterr().err


def test_paths_bytes_files_and_segments_mix(tmp_path):
    content = encode(chirps(3, 44100, 2), 44100, "ipod", "aac")
    (file := tmp_path / "talk.M4A").write_bytes(content)
    whole, handle = dsp.io.load(content, mono=True)[0][0], io.BytesIO(content)
    items = [tmp_path, content, handle, Segment(file, 1), Segment(handle, 0.5, 1.25)]
    source = pickle.loads(pickle.dumps(AudioSource(items, sample_rate=44100)))
    for clip, expected in zip(
        source, [whole] * 3 + [whole[44100:], whole[22050:77175]], strict=True
    ):
        np.testing.assert_array_equal(clip, expected)
    for one in (content, Segment(content), handle):
        assert AudioSource(one, sample_rate=16000).lengths.tolist() == [48000]


@pytest.mark.filterwarnings("ignore:clip")
def test_lengths_of_segments_are_those_of_the_clips(folder, monkeypatch):
    rng, files = np.random.default_rng(0), sorted(folder.iterdir())[-4:]
    items = [Segment(file, *rng.uniform(0, 0.6, 2)) for file in files for _ in range(30)]
    source, info, opened = AudioSource(items, sample_rate=22050), dsp.io.info, []
    monkeypatch.setattr(dsp.io, "info", lambda file: opened.append(file.name) or info(file))
    assert source.lengths.tolist() == [len(clip) for clip in source]
    assert sorted(opened) == list(map(str, files))


def test_mistakes_name_the_clip(folder):
    with pytest.warns(UserWarning, match=r"clip 0 has only 0.00 s: offset=9.0"):
        AudioSource([Segment(folder / "00.flac", 9)], sample_rate=8000)[0]
    source = AudioSource([folder / "00.flac", b"not audio"], sample_rate=8000)
    for read in (lambda: source[1], lambda: source.lengths):
        with pytest.raises(ValueError, match="clip 1: <9 bytes> could not be read"):
            read()
    with pytest.raises(TypeError, match=r"paths\[0\] must be a path, a file's bytes or a Segment"):
        AudioSource([{"bytes": b""}], sample_rate=8000)
    with pytest.raises(ValueError, match="offset must be from 0"):
        Segment("a.wav", -1)


def test_the_portable_backend_needs_neither_the_library_nor_jax(folder):
    script = """
import sys, jax, numpy as np, jaxdsp as dsp
from jaxdsp._runtime import library
library.load = None
x = dsp.data.AudioSource(sys.argv[1], sample_rate=16000)[5]
expected = 0.5 * np.sin(2 * np.pi * 600 / 16000 * np.arange(2560))
assert x.dtype == np.float32 and abs(x - expected)[100:-100].max() < 1e-3
jax.config.update("jax_num_cpu_devices", 3)  # It raises once JAX has started.
"""
    run_python(script, folder, JAXDSP_BACKEND="portable")


LINES = [
    {"audio_filepath": "22.flac", "duration": 0.25, "text": "caf\xe9\u2028ol\xe9"},
    {"audio_filepath": "22.flac", "offset": 0.3, "duration": 0.1, "text": "b"},
    {"audio_filepath": "./21.flac", "offset": None, "duration": 0},
]
TEXT = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in LINES)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.rstrip().encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode(),
        # As one made from a CSV has its numbers.
        re.sub(r": ([\d.]+)", r': " \1"', TEXT).replace("null", '""').encode(),
        ("\n \n" + TEXT.replace("\n", " \n\n\ufeff")).encode(),
    ],
)
def test_a_manifest_as_people_save_it(folder, content):
    (folder / "train.json").write_bytes(content)
    source = AudioSource.from_manifest(folder / "train.json", sample_rate=16000)
    assert (source.records, source.lengths.tolist()) == (LINES, [4000, 1600, 7680])
    assert_close(source[1], tone(2300, 0.5, 8000)[4800:6400], 1e-4)


@pytest.mark.parametrize("names", list(itertools.permutations(["caf\xe9.flac", "cafe\u0301.flac"])))
def test_a_manifest_may_spell_accents_as_another_system_does(folder, names):
    (folder / "22.flac").rename(folder / names[0])
    (folder / "train.json").write_text(json.dumps({"audio_filepath": names[1]}))
    assert AudioSource.from_manifest(folder / "train.json", sample_rate=16000).lengths == [8000]


def test_a_manifests_paths_may_start_at_the_working_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "lists").mkdir()
    (folder / "lists/train.json").write_text(TEXT, "utf-8")
    sources = [
        AudioSource.from_manifest(m, sample_rate=8000) for m in ("lists/train.json", TEXT.encode())
    ]
    monkeypatch.chdir("/")
    assert [len(source[0]) for source in sources] == [2000, 2000]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"audio_filepath": "a.wav"', "line 4 of .* must be one JSON object"),
        (b'[{"audio_filepath": "a.wav"}]', "line 4 of .* must be one JSON object"),
        (b'{"path": "a.wav"}', r"line 4 of .*'audio_filepath' is missing; there are \['path'\]"),
        (b'{"audio_filepath": ["a.wav"]}', "line 4 of .* must be a path"),
        (
            b'{"audio_filepath": "a.wav", "duration": "1,5"}',
            "line 4 .*duration must be a number, got '1,5'",
        ),
        (b'{"audio_filepath": "a.wav", "offset": -1}', "line 4 .*offset must be from 0"),
        (b'{"audio_filepath": "a.wav", "offset": "nan"}', "line 4 .*offset must be finite"),
        (b'{"audio_filepath": "caf\xe9.wav"}', "line 4 of .* is not UTF-8"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ValueError, match=message):
        AudioSource.from_manifest(TEXT.encode() + line, sample_rate=16000)


@pytest.fixture
def features(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("features") / "out"
    assert CliRunner().invoke(main, ["features", str(folder), "--out", str(out)]).exit_code == 0
    return out


def test_a_feature_folder_is_a_source(folder, features):
    manifest = (features / "manifest.jsonl").read_text().splitlines(True)
    # As a killed run leaves it: out of order, with a line twice and the last one torn.
    (features / "manifest.jsonl").write_text("".join([*manifest[::-1], manifest[3], '{"form']))
    source, audio = FeatureSource(features), AudioSource(folder, sample_rate=16000)
    assert (source.sources, source.settings["preset"]) == (audio.paths, "whisper")
    assert source.lengths.tolist() == [2 * (i + 3) for i in range(23)]
    for stored, clip in zip(source, audio, strict=True):
        np.testing.assert_allclose(stored, dsp.host.whisper(clip), atol=1e-4)
    indices, batch = dsp.data.BucketedBatches(source, max_samples=100, buckets=[25, 50])[0]
    assert (indices.tolist(), batch.data.shape) == ([0, 1, 2, 3], (4, 80, 25))
    assert repr(FeatureSource(features.rename(features.with_name("moved")))) == repr(source)


def test_a_damaged_feature_folder_is_named(folder, features):
    source = FeatureSource(features)
    (features / "00.flac.npy").unlink()
    (features / "01.flac.npy").write_bytes((features / "01.flac.npy").read_bytes()[:200])
    (features / "03.flac.npy").rename(features / "02.flac.npy")
    for index, message in enumerate(["is missing", "is damaged", "manifest says 10 frames"]):
        with pytest.raises((OSError, ValueError), match=f"0{index}.flac.npy.* {message}"):
            source[index]
    with pytest.raises(FileNotFoundError, match=r"has no manifest\.jsonl"):
        FeatureSource(folder)
    manifest = features / "manifest.jsonl"
    manifest.write_text(manifest.read_text().replace('"output": "05', '"output": "../05'))
    with pytest.raises(ValueError, match="outside the folder"):
        FeatureSource(features)


def test_every_source_resumes_under_grain(folder, features):
    (folder / "train.json").write_text(TEXT * 5, "utf-8")
    script = """
import pathlib, sys, grain, jax, numpy as np
from jaxdsp.data import *
folder, features = map(pathlib.Path, sys.argv[1:])
listed = lambda: AudioSource.from_manifest(folder / "train.json", sample_rate=16000)
makers = [
    listed,
    lambda: AudioSource([f.read_bytes() for f in sorted(folder.glob("*.flac"))], sample_rate=8000),
    lambda: FeatureSource(features),
    lambda: BucketedBatches(FeatureSource(features), max_samples=30, seed=1, too_long="crop"),
    lambda: BucketedBatches(listed(), max_samples=8000, labels=range(15), batch_multiple=2, seed=2),
]
def start(source):
    sampler = grain.samplers.IndexSampler(len(source), shuffle=True, seed=0, num_epochs=2)
    return iter(grain.DataLoader(data_source=source, sampler=sampler))
for make in makers:
    first, resumed = start(make()), start(make())
    for _ in range(3):
        next(first)
    resumed.set_state(first.get_state())
    rest = list(first)
    assert len(rest) == 2 * len(make()) - 3
    jax.tree.map(np.testing.assert_array_equal, list(resumed), rest)
assert len({repr(make()) for make in makers}) == len(makers)
"""
    run_python(script, folder, features)


def test_grain_workers_are_deterministic_and_resume(folder):
    script = """
import sys, absl.flags, grain, jax, numpy as np, jaxdsp as dsp
absl.flags.FLAGS.mark_as_parsed()
source = dsp.data.AudioSource(sys.argv[1], sample_rate=16000)
batches = dsp.data.BucketedBatches(source, max_samples=16000, seed=0, epochs=2)
dataset = grain.MapDataset.source(batches).map(lambda item: dsp.host.whisper(item[1]))
workers = dataset.to_iter_dataset().mp_prefetch(grain.MultiprocessingOptions(num_workers=2))
first = iter(workers)
seen = [next(first) for _ in range(5)]
resumed = iter(workers)
resumed.set_state(first.get_state())
first.close()
seen += list(resumed)
for actual, (_, batch) in zip(seen, batches, strict=True):
    jax.tree.map(np.testing.assert_array_equal, actual, dsp.host.whisper(batch))
"""
    run_python(script, folder)
