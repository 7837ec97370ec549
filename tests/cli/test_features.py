import errno
import fcntl
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings

import librosa
import numpy as np
import pytest
import scipy.signal as ss
import soundfile
from click.testing import CliRunner
from media import chirps, encode, sample
from support import noise

import jaxdsp as dsp
from jaxdsp._cli.main import main
from jaxdsp._extraction import work
from jaxdsp._extraction.report import Tally

CLIPS = {
    "a.wav": (16000, 1),
    "a.flac": (44100, 2),
    "deep/er/b.OGG": (22050, 1),
    "é [x].Mp3": (48000, 2),
}


@pytest.fixture(autouse=True)
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (name, (rate, channels)) in enumerate(CLIPS.items()):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(f"in/{name}", 0.1 * noise(rate // 2 + seed, channels, seed=seed), rate)
    (tmp_path / "in/notes.txt").write_text("not audio")
    (tmp_path / "in/._a.wav").write_text("metadata")
    return tmp_path / "in"


def run(*args, status=0, inputs=("in",)):
    result = CliRunner().invoke(
        main, ["features", *inputs, "--out", "out", *args], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return result.output


def manifest():
    with open("out/manifest.jsonl") as lines:
        records = [json.loads(line) for line in lines]
    assert len({record["output"] for record in records}) == len(records)
    return {record["output"]: record for record in records}


def test_outputs_manifest_and_summary(audio):
    output = run("--highpass", "60")
    assert "4 files written to out, 0 up to date, 0 failed" in output
    assert all(word in output for word in ("4/4", "hours", "times real time", "compilation"))
    assert set(manifest()) == {f"{name}.npy" for name in CLIPS}
    for name in CLIPS:
        x, rate = soundfile.read(audio / name, always_2d=True)
        expected = dsp.presets.whisper(
            dsp.highpass_biquad(dsp.resample(x.mean(1), rate, 16000), 16000, 60.0)
        )
        actual, record = np.load(f"out/{name}.npy"), manifest()[f"{name}.npy"]
        assert actual.dtype == np.float32
        np.testing.assert_allclose(actual, expected, atol=1e-4)
        assert record["source"] == str(audio.resolve() / name)
        assert (record["frames"], record["seconds"]) == (actual.shape[1], len(x) / rate)
        assert (record["format_version"], record["settings"]["highpass"]) == (1, 60)


def test_mel_options_match_librosa():
    options = (
        "--preset mel --sample-rate 44100 --lowpass 9000 --n-fft 1024 --hop-length 300 --n-mels 40"
    )
    run(*options.split(), "--fmax", "8000", "--htk", "--no-center", inputs=["in/a.flac"])
    x = ss.sosfilt(
        ss.butter(2, 9000, fs=44100, output="sos"), soundfile.read("in/a.flac")[0].mean(1)
    )
    mel = librosa.feature.melspectrogram(
        y=x, sr=44100, n_fft=1024, hop_length=300, n_mels=40, fmax=8000, htk=True, center=False
    )
    np.testing.assert_allclose(np.load("out/a.flac.npy"), 10 * np.log10(mel), atol=0.01)


def test_real_recordings_take_a_handful_of_compilations(data):
    with dsp.count_compilations() as compilations:
        assert "8 files written" in run(
            "--plot", inputs=[str(data / "speech"), str(data / "music")]
        )
    assert compilations.count <= 6
    assert np.load("out/jfk.flac.npy").shape == (80, 1100)
    assert os.path.getsize("out/features.png") > 10_000


def test_broken_files_are_named_and_the_rest_are_done(audio):
    (audio / "text.wav").write_text("not audio at all")
    (audio / "empty.flac").touch()
    (audio / "gone.wav").symlink_to("nowhere")
    (audio / "silent.mp4").write_bytes(
        encode(noise(1, 99), 8000, "mp4", "aac", video=True, tracks=0)
    )
    os.mkfifo(audio / "pipe.wav")
    soundfile.write(audio / "nan.wav", [0, np.nan], 8000, "FLOAT")
    soundfile.write(audio / "huge.wav", np.full(800, 1e30), 16000, "FLOAT")
    soundfile.write(audio / "no samples.wav", [], 8000)
    output = run(status=1, inputs=["in", "typo.wav"])
    for cause in (
        "text.wav could not be read",
        "empty.flac is not audio",
        "gone.wav: No such file",
        "sample 1 is nan",
        "regular file",
        "huge.wav: its features overflow",
        "silent.mp4 has no audio track, and was skipped",
        "typo.wav: No such file",
    ):
        assert cause in output
    assert "5 files written to out, 0 up to date, 7 failed" in output
    assert np.load("out/no samples.wav.npy").shape == (80, 0)


def test_only_changed_missing_and_damaged_outputs_are_redone(audio):
    run()
    assert "0 files written to out, 4 up to date" in run(inputs=["in/../in/"])
    soundfile.write(audio / "a.wav", np.zeros(1600), 16000)
    os.remove("out/a.flac.npy")
    os.truncate("out/deep/er/b.OGG.npy", 200)
    assert "3 files written to out, 1 up to date" in run()
    assert np.load("out/a.wav.npy").shape[1] == manifest()["a.wav.npy"]["frames"] == 10


def test_an_interrupted_run_lists_all_that_it_finished(monkeypatch):
    calls, add = itertools.count(1), Tally.add

    def interrupted(*arguments):
        add(*arguments)
        if next(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(Tally, "add", interrupted)
    run(status=1)
    assert len(manifest()) == 3
    monkeypatch.setattr(Tally, "add", add)
    assert "1 file written to out, 3 up to date" in run()


def test_other_settings_never_mix_in():
    run("--preset", "mel")
    run("--preset", "mel", "--fmax", "8000", "--n-mels", "80")
    before = manifest()
    assert "n_mels is 80 there and 40 here" in run("--preset", "mel", "--n-mels", "40", status=2)
    assert manifest() == before
    os.remove("out/manifest.jsonl")
    assert "preset is mel there and whisper here" in run(status=2)


def test_two_inputs_never_share_an_output(audio):
    shutil.copytree(audio, "other")
    assert "would share the key a.flac" in run(inputs=["in", "other"], status=2)
    assert not os.path.exists("out")
    assert "4 files written" in run(inputs=["in", "in", "in/a.wav"])
    assert "would share the key" in run(inputs=["other"], status=2)
    shutil.rmtree(audio)
    assert "0 files written to out, 4 up to date" in run(inputs=["other"])


def as_the_first_release_left_it(**changes):
    records = [record | changes.get(output, {}) for output, record in manifest().items()]
    with open("out/manifest.jsonl", "w") as lines:
        for record in records:
            del record["source_crc32"]
            print(json.dumps(record), file=lines)


@pytest.mark.parametrize("old", [False, True])
def test_a_moved_folder_is_up_to_date(audio, old):
    run()
    if old:
        as_the_first_release_left_it()
    shutil.copytree(audio, "moved", copy_function=shutil.copy)
    shutil.rmtree(audio)
    written = os.stat("out/a.wav.npy")
    for _ in range(2):
        assert "0 files written to out, 4 up to date" in run(inputs=["moved"])
    assert os.stat("out/a.wav.npy").st_ino == written.st_ino
    assert manifest()["a.wav.npy"]["source"] == os.path.realpath("moved/a.wav")


@pytest.mark.parametrize("old", [False, True])
def test_another_recording_of_the_same_size_and_time_overwrites_nothing(audio, old):
    run()
    if old:
        as_the_first_release_left_it()
    before, features, status = manifest(), np.load("out/a.wav.npy"), os.stat("in/a.wav")
    audio.rename("other")
    soundfile.write("other/a.wav", 0.1 * noise(8000, seed=9), 16000)
    os.utime("other/a.wav", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert os.path.getsize("other/a.wav") == status.st_size
    assert "would share the key a.wav" in run(inputs=["other"], status=2)
    assert manifest() == before
    np.testing.assert_array_equal(np.load("out/a.wav.npy"), features)
    os.remove("out/a.wav.npy")
    assert "1 file written to out, 3 up to date" in run(inputs=["other"])


@pytest.mark.parametrize("moved", [False, True])
def test_features_of_a_truncated_read_are_redone(audio, moved):
    (audio / "joined.mp3").write_bytes(2 * encode(chirps(1, 16000), 16000, "mp3", "libmp3lame"))
    run()
    np.save("out/joined.mp3.npy", np.load("out/joined.mp3.npy")[:, :100])
    size = os.path.getsize("out/joined.mp3.npy")
    as_the_first_release_left_it(
        **{"joined.mp3.npy": {"frames": 100, "seconds": 1.0, "output_bytes": size}}
    )
    assert len(dsp.data.FeatureSource("out")) == 5
    inputs = [str(audio.rename("moved"))] if moved else ["in"]
    assert "1 file written to out, 4 up to date" in run(inputs=inputs)
    assert 200 <= np.load("out/joined.mp3.npy").shape[1] < 210
    assert "5 up to date" in run(inputs=inputs)


@pytest.mark.parametrize("longest", [2**24, 300_000])
def test_what_phones_record_and_what_understates_its_length(audio, monkeypatch, longest):
    monkeypatch.setattr(work, "LONGEST_HELD", longest)
    files = {
        "memo.m4a": sample("alac"),
        "call.webm": sample("browser's webm"),
        "cut.mp3": sample("mp3")[:9000],
    }
    for name, content in files.items():
        (audio / name).write_bytes(content)
    assert "cut.mp3 is cut short" in run()
    for name in ("memo.m4a", "call.webm"):
        x, _ = dsp.io.load(audio / name, sample_rate=16000, mono=True)
        np.testing.assert_allclose(np.load(f"out/{name}.npy"), dsp.presets.whisper(x[0]), atol=2e-3)


def test_names_never_command_the_terminal(audio):
    name = "\x1b]0;x\x07\x9b2J\r\u202e\xe9\u3000"
    (audio / f"{name}.wav").write_text("not audio")
    (audio / f"{name}.mp3").write_bytes(sample("mp3")[:9000])
    (audio / f"{name}.flac").symlink_to("nowhere")
    commands = [
        ["features", "in", "--out", name, "--plot"],
        ["features", name, "--out", "out"],
        ["show", f"in/{name}.wav"],
        ["show", f"in/{name}.mp3"],
        ["show", "in/a.wav", name],
    ]
    for command in commands:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            output = CliRunner().invoke(main, command, color=True, catch_exceptions=False).output
        output += "".join(str(warning.message) for warning in caught)
        assert "\\x1b]0;x\\x07\\x9b2J\\r\\u202e\xe9\u3000" in output
        assert not set(output) & set("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize("module", ["jax.numpy", "jaxdsp.data", "click", "av"])
def test_ctrl_c_where_python_would_forget_it_still_stops_the_run(module):
    script = f"""
import runpy, signal, sys
class Interrupting:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            Interrupting()
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
if {module!r} == "av":  # It is imported by whichever thread needs it first.
    from jaxdsp._extraction import engine
    make_plan = engine.make_plan
    engine.make_plan = lambda *arguments: __import__("av") and make_plan(*arguments)
runpy.run_module("jaxdsp", run_name="__main__")
"""
    command = [sys.executable, "-c", script, "features", "in", "--out", "out"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "KeyboardInterrupt" in done.stderr or "Aborted" in done.stderr
    assert (done.returncode in (1, -signal.SIGINT), done.stdout) == (True, "")
    assert not os.path.exists("out/a.wav.npy")


def test_links_are_followed_but_not_in_circles(audio):
    (audio / "deep/loop").symlink_to(audio)
    (audio / "linked").symlink_to(audio / "deep/er")
    run()
    assert set(manifest()) == {f"{name}.npy" for name in [*CLIPS, "linked/b.OGG"]}


def test_a_name_that_is_not_utf8(audio):
    name = os.fsdecode(b"caf\xe9.wav")
    shutil.copy(audio / "a.wav", audio / name)
    run()
    assert "5 up to date" in run()
    assert os.path.exists(f"out/{name}.npy")


def test_foreign_newer_and_busy_folders_are_left_alone(audio):
    os.mkdir("out")
    for content, message in (
        ('{"audio": "x"}\n', "is not jaxdsp's"),
        ('{"format_version": 9}\n', "upgrade"),
    ):
        (audio.parent / "out/manifest.jsonl").write_text(content)
        assert message in run(status=2)
        assert (audio.parent / "out/manifest.jsonl").read_text() == content
    os.remove("out/manifest.jsonl")
    os.makedirs("out/.jaxdsp/0-of-1")
    with open("out/.jaxdsp/0-of-1/lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run" in run(status=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--sample-rate 8000", "--sample-rate must be 16000 with --preset whisper, got 8000"),
        ("--n-fft 512", "--n-fft cannot be set with --preset whisper"),
        ("--highpass 8000", "--highpass must be above 0 and below 8000 Hz, got 8000"),
        ("--highpass 300 --lowpass 200", "--highpass must be below --lowpass"),
        ("--preset mel --window nope", "window must be"),
        ("--preset mel --hop-length 0", "hop_length must be from 1"),
    ],
)
def test_bad_options_stop_before_any_work(args, message):
    assert message in run(*args.split(), status=2)
    assert not os.path.exists("out")


def test_a_folder_without_audio_is_an_error():
    os.mkdir("nothing")
    assert "no audio files in nothing" in run(inputs=["nothing"], status=2)


def test_demo_and_info():
    result = CliRunner().invoke(main, ["demo", "--out", "demo"], catch_exceptions=False)
    assert (result.exit_code, "24 files written" in result.output) == (0, True)
    assert os.path.getsize("demo/features/features.png") > 10_000
    printed = dict(line.split() for line in CliRunner().invoke(main, ["info"]).output.splitlines())
    assert printed["isa"] in ("baseline", "avx2", "avx512")
    assert int(printed["threads"]) >= 1


@pytest.mark.parametrize("preset", dsp.presets.__all__)
@pytest.mark.parametrize("streamed", [False, True])
def test_every_preset_held_or_streamed(monkeypatch, preset, streamed):
    if streamed:
        monkeypatch.setattr(work, "LONGEST_HELD", 0)
    soundfile.write("in/a.flac", 0.1 * noise(150_000, 2), 44100)
    assert f"{int(streamed)} compilation" in run(
        "--preset", preset, "--highpass", "90", inputs=["in/a.flac"]
    )
    x, rate = dsp.io.load(
        "in/a.flac", mono=True, sample_rate=22050 if preset == "hifigan" else 16000
    )
    whole = {"max_length": None} if preset == "ast" else {}
    expected = getattr(dsp.presets, preset)(dsp.highpass_biquad(x[0], rate, 90.0), **whole)
    np.testing.assert_allclose(np.load("out/a.flac.npy"), np.atleast_2d(expected), atol=2e-3)


def test_the_options_of_a_preset_and_their_help():
    soundfile.write("in/a.flac", x := 0.1 * noise(200_000), 16000)
    run("--preset", "ast", "--n-mels", "40", inputs=["in/a.flac"])
    expected = dsp.presets.ast(x, n_mels=40, max_length=None)
    np.testing.assert_allclose(np.load("out/a.flac.npy"), expected, atol=2e-2)
    assert "use --preset ast" in run("--max-length", "9", status=2)
    text = " ".join(CliRunner().invoke(main, ["features", "--help"]).output.split())
    assert "128 for ast; 64 for tf_logmel" in text


def test_ast_keeps_all_of_a_long_recording_unless_told():
    soundfile.write("in/a.flac", 0.1 * noise(60 * 16000), 16000)
    for options, frames in (([], 5998), (["--max-length", "1024"], 1024)):
        run("--preset", "ast", *options, inputs=["in/a.flac"])
        assert np.load("out/a.flac.npy").shape == (128, frames)
        shutil.rmtree("out")


@pytest.mark.parametrize("streamed", [False, True])
def test_a_mix_that_cancels_is_named_and_a_channel_can_be_chosen(monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(work, "LONGEST_HELD", 0)
    left = 0.1 * noise(8000)
    soundfile.write("in/b.wav", np.stack([left, -left], 1), 16000, "FLOAT")
    assert "b.wav has channels that cancel" in run(inputs=["in/b.wav"])
    assert "channel is None there and 1 here" in run("--channel", "1", status=2)
    shutil.rmtree("out")
    output = run("--channel", "1", inputs=["in/a.wav", "in/b.wav"], status=1)
    assert "a.wav, must be from 0 to 0, got 1" in output
    assert "channels that cancel" not in output
    np.testing.assert_allclose(np.load("out/b.wav.npy"), dsp.presets.whisper(left), atol=1e-4)


def test_a_folder_of_waveforms_is_drawn_and_read():
    run("--preset", "wav2vec2", "--plot", inputs=["in/a.wav"])
    assert os.path.getsize("out/features.png") > 10_000
    source = dsp.data.FeatureSource("out")
    assert source[0].shape == (1, source.lengths[0])


def test_the_portable_backend_gives_the_same_folder(path):
    run(inputs=["in/a.wav"])
    np.testing.assert_allclose(
        np.load("out/a.wav.npy"), dsp.presets.whisper(soundfile.read("in/a.wav")[0]), atol=1e-4
    )


def test_shards_fill_one_folder_at_the_same_time(audio):
    for i in range(200):
        shutil.copy(audio / "a.wav", audio / f"{i}.wav")
    command = [sys.executable, "-m", "jaxdsp", "features", "in", "--out", "out", "--shard"]
    jobs = [
        subprocess.Popen([*command, f"{i}/3"], stdout=subprocess.PIPE, text=True) for i in range(3)
    ]
    written = [int(job.communicate()[0].split()[0]) for job in jobs]
    assert [job.returncode for job in jobs] == [0, 0, 0]
    assert sum(written) == len(manifest()) == 204
    assert min(written) > 40
    assert "204 up to date" in run()
    assert "--shard must be I/N" in run("--shard", "3/3", status=2)


def test_a_full_disk_stops_the_run_and_leaves_no_partial_file(monkeypatch, audio):
    def full(partial, path, replace=os.replace):
        if path.endswith(".npy"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(partial, path)

    monkeypatch.setattr(os, "replace", full)
    assert "No space left on device" in run(status=2)
    assert not [*(audio.parent / "out").rglob("*.npy"), *(audio.parent / "out").rglob("*.partial")]


def test_a_write_that_the_system_cuts_short_leaves_only_whole_files(audio):
    soundfile.write("in/long.wav", 0.1 * noise(160_000), 16000)
    script = """
import resource
from jaxdsp._cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
main(["features", "in", "--out", "out"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert done.returncode == 1
    assert b"long.wav: File too large" in done.stderr
    assert [np.load(file).shape for file in (audio.parent / "out").rglob("*.npy")] == [(80, 50)] * 4
    assert not list((audio.parent / "out").rglob("*.partial"))
    assert "1 file written to out, 4 up to date" in run()


def test_a_mutated_manifest_is_read_or_refused_cleanly(audio):
    run()
    rng, path = np.random.default_rng(0), audio.parent / "out/manifest.jsonl"
    records, statuses = [json.loads(line) for line in path.read_text().splitlines()], set()
    strangers = [None, -1, 1.5, True, "", "\0", [], {}, "../x"]
    for field in records[0]:
        for stranger in strangers:
            lines = [records[0] | {field: stranger}, *records[1:]]
            content = "".join(json.dumps(line) + "\n" for line in lines).encode()
            path.write_bytes(content[: rng.choice([len(content), rng.integers(len(content))])])
            arguments = ["features", "in", "--out", "out"]
            statuses.add(CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code)
    assert statuses == {0, 2}
