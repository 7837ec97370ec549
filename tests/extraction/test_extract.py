import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import soundfile
from corpora import (
    FORMATS,
    FORMS,
    RATE,
    assert_holds,
    clip,
    encoded,
    extract,
    members,
    read_without_jaxdsp,
    two_rows,
    write_corpus,
    write_tar,
)

import jaxdsp as dsp
from jaxdsp._extraction import work
from jaxdsp._extraction.share import Share
from jaxdsp._inputs.tar import TarShard
from jaxdsp.data import AudioSource, FeatureSource

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]
formats = pytest.mark.parametrize("format", FORMATS)


def counts(report):
    return report.written, report.up_to_date, len(report.failed)


@formats
@pytest.mark.parametrize("form", FORMS)
def test_it_is_done_once_and_outlives_a_move(form, format):
    inputs = write_corpus("in", form)
    report = extract(inputs, "out", format=format)
    assert (counts(report), report.warnings) == ((12, 0, 0), [])
    assert report.seconds == pytest.approx(sum(range(400, 412)) / RATE)
    assert counts(extract(inputs, "out", format=format)) == (0, 12, 0)
    shutil.copytree("in", "moved", copy_function=shutil.copy)
    moved = inputs.replace("in", "moved")
    with pytest.raises(ValueError, match="would share the key"):
        extract(moved, "out", format=format)
    shutil.rmtree("in")
    for _ in range(2):
        assert counts(extract(moved, "out", format=format)) == (0, 12, 0)
    assert_holds("out", range(12))


@formats
def test_only_a_changed_shard_is_listed_and_redone(format, monkeypatch):
    extract(write_corpus("in", "tar"), "out", format=format)
    write_tar("in/1.tar", [*members(range(6, 11)), ("u011.flac", encoded(clip(50)))])
    write_tar("in/2.tar", members([12]))
    listed, examples = [], TarShard.examples
    monkeypatch.setattr(
        TarShard, "examples", lambda s, *a: listed.append(s.path) or examples(s, *a)
    )
    assert counts(extract("in", "out", format=format)) == (7, 6, 0)
    assert sorted(listed) == ["1.tar", "2.tar"]
    assert_holds("out", [*range(11), 12, 50])


@formats
def test_examples_may_pass_between_shards_that_are_written_anew(format):
    extract(write_corpus("in", "tar"), "out", format=format)
    assert not extract(write_corpus("in", "tar", 16), "out", format=format).failed
    assert_holds("out", range(16))


@formats
def test_an_edited_line_of_a_manifest_is_redone(format):
    manifest = Path(write_corpus("in", "manifest"))
    extract(manifest, "out", format=format)
    manifest.write_text(manifest.read_text().replace("text 3", "mended"))
    assert counts(extract(manifest, "out", format=format)) == (1, 11, 0)
    assert FeatureSource("out").records[3]["txt"] == "mended"
    assert len(read_without_jaxdsp("out")) == 12


@formats
def test_two_examples_never_share_a_key(format):
    write_tar("twice.tar", members([0, 1, 0]))
    write_tar("a.tar", members([0, 1]))
    write_tar("b.tar", [("u001.flac", encoded(clip(7)))])
    manifest = Path(write_corpus("in", "manifest", 2))
    manifest.write_text(2 * manifest.read_text())
    for inputs in ("twice.tar", ["a.tar", "b.tar"], manifest):
        with pytest.raises(ValueError, match="would share the key u00"):
            extract(inputs, "out", format=format)
        assert not os.path.exists("out")
    assert counts(extract(["a.tar", "a.tar", "./a.t?r"], "out", format=format)) == (2, 0, 0)
    # Nor across runs, whether the first shard is finished, forgotten or gone.
    for inputs in (["a.tar", "b.tar"], "b.tar", None):
        if inputs is None:
            os.remove("a.tar")
        with pytest.raises(ValueError, match=r"a\.tar and u001\.flac in .*b\.tar would share"):
            extract(inputs or "b.tar", "out", format=format)
    assert_holds("out", [0, 1])


@formats
def test_a_function_that_fails_on_some_clips_is_mended_and_resumed(format):
    inputs = write_corpus("in", "tar")
    with pytest.warns(UserWarning, match="the report has 4 in `failed`.*ZeroDivisionError"):
        report = extract(
            inputs, "out", lambda x: 1 // (len(x) % 3 != 1) * two_rows(x).astype("f"), format=format
        )
    assert list(report.failed) == ["u000", "u003", "u006", "u009"]
    assert "test_extract.py, line" in report.failed["u003"]
    assert counts(extract(inputs, "out", format=format)) == (4, 8, 0)
    assert_holds("out", range(12))


@formats
def test_another_function_or_format_or_rate_never_mixes_in(format):
    def scaled(gain):
        return lambda x: gain * two_rows(x)

    extract(write_corpus("in", "files", 2), "out", scaled(1), format=format)
    more = write_tar("more.tar", members([2]))
    with pytest.raises(ValueError, match="holds the features of another function"):
        extract(more, "out", scaled(1.01), format=format)
    with pytest.raises(ValueError, match=f"holds features as {format}"):
        extract(more, "out", format=FORMATS[format == "npy"])
    with pytest.raises(ValueError, match="sample_rate is 8000 there and 16000 here"):
        dsp.data.extract(two_rows, more, "out", sample_rate=16000, format=format)
    assert_holds("out", range(2))
    assert extract(more, "out", scaled(3), format=format, check_fn=False).written == 1


@formats
def test_a_function_may_return_one_buffer_again_and_again(format):
    buffer = np.empty(3, np.float32)
    extract(
        write_corpus("in", "tar"),
        "out",
        lambda x: np.negative(x[:3], buffer),
        format=format,
        threads=1,
    )
    np.testing.assert_array_equal(list(FeatureSource("out")), [-clip(n)[:3] for n in range(12)])


def test_a_random_function_resumes():
    rng, inputs = np.random.default_rng(0), write_corpus("in", "files", 2)
    for done in (0, 2):
        assert (
            extract(inputs, "out", lambda x: x + rng.normal(size=x.shape), threads=1).up_to_date
            == done
        )


@formats
@pytest.mark.parametrize(
    "fn",
    [
        lambda x: x.astype(np.float64).mean(),
        lambda x: (x[:24].reshape(2, 3, 4) * 100).astype(np.int16).T,
        lambda x: x > 0,
        lambda x: x.astype(np.float16)[:0],
        lambda x: np.where(x > 0, x, np.nan),
        jax.jit(lambda x: jnp.outer(x[:3], x[:5])),
    ],
)
def test_any_shape_and_type_is_kept(format, fn):
    extract(write_corpus("in", "files", 2), "out", fn, format=format)
    source = FeatureSource("out")
    for n, features in enumerate(source):
        np.testing.assert_array_equal(features, np.atleast_1d(fn(clip(n))), strict=True)
        assert (features.flags.writeable, source.lengths[n]) == (True, features.shape[-1])


@pytest.mark.parametrize(
    ("fn", "format", "message"),
    [
        (
            lambda x: {"mel": x},
            "npy",
            "must return one array of one of NumPy's numeric types, got dict",
        ),
        (lambda x: None, "npy", "got NoneType"),
        (lambda x: x.astype(jnp.bfloat16), "npy", "got bfloat16"),
        (np.fft.rfft, "parquet", "Parquet takes real features"),
    ],
)
def test_a_result_that_cannot_be_stored_is_named(fn, format, message):
    assert (
        message
        in extract(write_tar("a.tar", members([0])), "out", fn, format=format).failed["u000"]
    )
    assert extract("a.tar", "out", np.fft.rfft).written == 1


@pytest.mark.parametrize("longest", [2**24, 1000])
def test_the_function_gets_the_clip_that_a_source_gives(monkeypatch, longest):
    monkeypatch.setattr(work, "LONGEST_HELD", longest)
    soundfile.write("a.wav", np.stack([clip(0, 900), clip(0, 900)[::-1]], 1), 44100)
    for channel in (None, 1):
        extract("a.wav", f"out{channel}", np.copy, channel=channel)
        expected = AudioSource("a.wav", sample_rate=RATE, channel=channel)[0]
        np.testing.assert_allclose(
            FeatureSource(f"out{channel}")[0], expected, atol=1e-6, strict=True
        )


@formats
@pytest.mark.parametrize("form", ["files", "tar"])
def test_the_jobs_of_an_array_fill_one_folder_at_once(form, format):
    inputs = write_corpus("in", form, 0 if form == "tar" else 40)
    if form == "tar":
        for i in range(10):
            write_tar(f"in/{i}.tar", members(range(4 * i, 4 * i + 4)))
    with ThreadPoolExecutor(4) as pool:
        reports = list(
            pool.map(lambda i: extract(inputs, "out", format=format, shard=(i, 4)), range(4))
        )
    assert all(0 < report.written < 40 for report in reports)
    assert sum(report.written for report in reports) == 40
    assert_holds("out", range(40))


@formats
def test_jobs_of_an_array_that_share_a_key_are_found_out(format):
    write_tar("in/0.tar", members([0]))
    write_tar("in/1.tar", [("u000.flac", encoded(clip(1)))])
    together = threading.Barrier(2, timeout=60)

    def job(path):
        share = next((i, 7) for i in range(7) if Share(i, 7).owns(TarShard(None, path, None)))
        return extract(
            "in",
            "out",
            lambda x: together.wait() * 0 + x,
            format=format,
            shard=share,
            check_fn=False,
        )

    with ThreadPoolExecutor(2) as pool:
        errors = [f.exception() for f in [pool.submit(job, name) for name in ("0.tar", "1.tar")]]
    assert any("would share the key u000" in str(error) for error in errors)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"fn": 3}, "fn must be a function of one clip, got 3"),
        ({"inputs": b"RIFF"}, "inputs must be paths, URLs or Segments of them, got b'RIFF'"),
        ({"inputs": []}, "inputs must name at least one"),
        ({"out": None}, "out must be a path or a URL, got None"),
        ({"out": "a.tar"}, "out must be a folder"),
        (
            {"out": Path("s3://bucket/f")},
            "a URL must be a str with two slashes, as in s3://bucket/f",
        ),
        ({"out": "s4://bucket/f"}, "protocol must be one of fsspec's, such as s3, got s4"),
        ({"format": "hdf5"}, "format must be"),
        ({"client": "tcp://host"}, "client must be a dask.distributed.Client"),
        ({"storage_options": "key"}, "storage_options must be a dict, got a str"),
        ({"audio_field": 1}, "audio_field must be a name"),
        ({"shard": (2, 2)}, "the index in shard must be from 0 to 1"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(arguments, message):
    write_tar("a.tar", members([0]))
    with pytest.raises((TypeError, ValueError, NotADirectoryError), match=message):
        extract(**{"inputs": "a.tar", "out": "out", **arguments})
    assert os.listdir() == ["a.tar"]


def test_only_a_terminal_gets_a_bar(monkeypatch, capsys):
    extract(write_corpus("in", "tar"), "out")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setenv("FORCE_COLOR", "1")
    extract("in", "again")
    assert "12/12" in capsys.readouterr().err


def test_keys_that_differ_in_case_are_refused_where_the_disk_confuses_them():
    write_tar("a.tar", [(name, encoded(clip(0))) for name in ("a.flac", "A.flac")])
    os.makedirs("out/.JAXDSP")  # On such a disk, this is the work folder.
    with pytest.raises(ValueError, match="would share the key A"):
        extract("a.tar", "out")
    assert extract("a.tar", "other").written == 2
