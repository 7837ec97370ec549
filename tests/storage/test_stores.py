"""Corpora and features on an S3 server and a web server."""

import functools
import http.server
import itertools
import json
import os
import re
import threading
import traceback
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from corpora import FORMATS, FORMS, RATE, assert_holds, clip, extract, write_corpus, write_tar
from servers import SECRET
from support import run_python

import jaxdsp as dsp
from jaxdsp._cli.main import main
from jaxdsp._folders import parquet_writer
from jaxdsp._storage.credentials import hide_secrets, without_credentials
from jaxdsp._storage.ranges import RangeReader
from jaxdsp.data import AudioSource, FeatureSource, Segment

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]


@pytest.fixture
def s3(s3, tmp_path):
    """The module's server, with a place of this test's own and no memory of the last."""
    s3.url = f"s3://bucket/{tmp_path.name}"
    s3.requests.clear()
    yield s3
    s3.fails = lambda method, path: False


def uploaded(s3, form, **options):
    inputs = write_corpus("in", form, **options)
    s3.upload("in", f"{s3.url}/in")
    return f"{s3.url}/{inputs}"


def fetched(s3, word):
    return sum(size for method, path, size in s3.requests if method == "GET" and word in path)


@pytest.mark.parametrize(("form", "format"), list(zip(FORMS, 2 * FORMATS, strict=True)))
def test_from_a_bucket_to_a_bucket(s3, form, format):
    inputs, out = uploaded(s3, form, count=6), f"{s3.url}/out"
    source = AudioSource(inputs, sample_rate=RATE, storage_options={"s3": s3.options})
    assert source.lengths.tolist() == list(range(400, 406))
    np.testing.assert_array_equal(source[4], clip(4))
    for done in (0, 6):
        report = extract(inputs, out, format=format, storage_options=s3.options)
        assert (report.written, report.up_to_date, report.failed) == (6 - done, done, {})
    assert assert_holds(out, range(6), s3.options).keys == source.keys
    assert not any(SECRET.encode() in s3.store.cat_file(path) for path in s3.store.find(out))
    assert os.listdir() == ["in"]


def test_a_glob_and_a_changed_object(s3):
    uploaded(s3, "tar")
    run = functools.partial(extract, f"{s3.url}/*/[01].tar", "out", storage_options=s3.options)
    assert run().written == 12
    write_corpus("in", "tar", 13)
    s3.store.put("in/1.tar", f"{s3.url}/in/1.tar")
    s3.requests.clear()
    assert (run().written, fetched(s3, "0.tar")) == (7, 0)


@pytest.mark.parametrize(("form", "clips_read"), [("tar", 1), ("parquet", 3)])
def test_a_source_reads_a_shard_by_ranges(s3, form, clips_read):
    inputs = uploaded(s3, form, scale=400)
    whole = sum(map(os.path.getsize, Path("in").iterdir()))
    source = AudioSource(inputs, sample_rate=RATE, storage_options=s3.options)
    assert source.records[7]["txt"] == "text 7"
    assert fetched(s3, f".{form}") < 0.06 * whole
    s3.requests.clear()
    np.testing.assert_array_equal(source[7], clip(7, 400))
    assert fetched(s3, f".{form}") < (clips_read + 0.3) * whole / 12


@pytest.mark.parametrize(("suffix", "requests", "share"), [("wav", 2, 0.1), ("flac", 3, 1.2)])
def test_a_length_takes_few_requests(s3, suffix, requests, share):
    dsp.io.save(f"a.{suffix}", clip(0, 400), RATE, subtype="PCM_16")
    write_tar("a.tar", [(f"a.{suffix}", Path(f"a.{suffix}").read_bytes())])
    s3.store.put("a.tar", f"{s3.url}/a.tar")
    source = AudioSource(f"{s3.url}/a.tar", sample_rate=RATE, storage_options=s3.options)
    s3.requests.clear()
    assert source.lengths == [160000]
    assert len(s3.requests) <= requests
    assert fetched(s3, ".tar") < share * os.path.getsize("a.tar")


@pytest.mark.parametrize("size", [0, 100, 2**20, 2**24])
def test_ranges_give_the_files_bytes_in_any_order(size):
    rng = np.random.default_rng(size)
    content, requests = rng.bytes(size + 9), []
    reader = RangeReader(lambda a, b: requests.append(a) or content[a:b], 4, size)
    assert b"".join(reader.read_at(i, 4096) for i in range(0, size, 4096)) == content[4:-5]
    assert len(requests) <= 7
    for position, count in rng.integers(0, [size + 5, 70000], (50, 2)).tolist():
        assert reader.read_at(position, count) == content[4:-5][position : position + count]


def test_a_segment_reads_only_its_part_of_a_long_file(s3):
    uploaded(s3, "files", count=1, scale=20000)
    segment = Segment(f"{s3.url}/in/u000.flac", 700, 1)
    extract(segment, "out", np.copy, storage_options=s3.options)
    for source in (
        FeatureSource("out"),
        AudioSource(segment, sample_rate=RATE, storage_options=s3.options),
    ):
        np.testing.assert_array_equal(source[0], clip(0, 20000)[700 * RATE : 701 * RATE])
    assert fetched(s3, ".flac") < 0.2 * os.path.getsize("in/u000.flac")


def test_lengths_and_fields_are_known_without_reading_features(s3):
    out = f"{s3.url}/out"
    extract(write_corpus("in", "tar", scale=400), out, format="parquet", storage_options=s3.options)
    s3.requests.clear()
    source = FeatureSource(out, storage_options=s3.options)
    assert (source.lengths[7], source.records[7]["txt"]) == (400 * 407, "text 7")
    assert fetched(s3, ".parquet") == 0
    np.testing.assert_array_equal(source[7][0], clip(7, 400))
    assert fetched(s3, ".parquet") < 2.2 * source[7].nbytes


@pytest.mark.parametrize("format", FORMATS)
def test_a_store_that_fails_for_a_while_loses_nothing(s3, format, monkeypatch):
    monkeypatch.setattr(parquet_writer, "MOST_ROWS", 2)
    inputs = uploaded(s3, "tar", count=4)
    run = functools.partial(
        extract, inputs, format=format, storage_options=s3.options, check_fn=False
    )
    s3.requests.clear()
    run(f"{s3.url}/whole")
    total, noticed = len(s3.requests), 0
    for start in range(2, total, total // 7):
        requests, out = itertools.count(), f"{s3.url}/out{start}"
        s3.fails = lambda *_, n=requests, start=start: start <= next(n) < start + 4
        try:
            complete = not run(out).failed
        except (OSError, RuntimeError):
            complete = False
        s3.fails = lambda *_: False
        if not complete:
            noticed += 1
            assert not run(out).failed
        assert_holds(out, range(4), s3.options)
    assert noticed > 3


def test_the_command_takes_urls_and_writes_nothing_here(s3):
    inputs = uploaded(s3, "parquet", count=2)
    for out in (f"{s3.url}/out", f"memory://{os.getcwd()}/f"):
        result = CliRunner().invoke(main, ["features", inputs, "--out", out, "--plot"])
        assert f"2 files written to {out}, 0 up to date" in result.output
        assert len(FeatureSource(out)) == 2
    assert CliRunner().invoke(main, ["demo", "--out", "memory://bucket/f"]).exit_code == 2
    result = CliRunner().invoke(main, ["features", inputs, "--out", "s3://no-such-bucket/f"])
    assert (result.exit_code, s3.store.exists("no-such-bucket")) == (2, False)
    assert os.listdir() == ["in"]


def test_a_forked_worker_reads_from_the_store(s3):
    script = """
import multiprocessing, sys, jaxdsp as dsp
source = dsp.data.AudioSource(sys.argv[1], sample_rate=8000)
def length(index):
    return len(source[index])
assert length(0) == 400
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(length, range(2)))
"""
    assert run_python(script, uploaded(s3, "tar", count=2), timeout=60) == "[400, 401]"


class _Guarded(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        if "forbidden" in self.path:
            return self.send_error(403)
        return super().send_head()

    def log_message(self, *_):
        pass


def test_no_credential_is_stored_or_shown(caplog):
    write_corpus("in", "files", 2)
    web = http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Guarded)
    threading.Thread(target=web.serve_forever, daemon=True).start()
    url = f"http://user:{SECRET}@127.0.0.1:{web.server_port}/in/{{}}?signature={SECRET}".format
    names = "u000.flac", "missing.flac", "forbidden.flac"
    Path("a.json").write_text("\n".join(json.dumps({"audio_filepath": url(n)}) for n in names))
    inputs = ["a.json", url("u001.flac"), url("forbidden.tar")]
    shown = [
        repr(Segment(url("a.flac"))),
        repr(report := extract(inputs, "parquet", format="parquet")),
    ]
    assert [bool(re.search("No such file|403", cause)) for cause in report.failed.values()] == [
        True
    ] * 3
    assert sum("403" in cause for cause in report.failed.values()) == 2
    shown.append(CliRunner().invoke(main, ["features", *inputs, "--out", "npy"]).output)
    shown.append(CliRunner().invoke(main, ["features", "in", "--out", url("forbidden")]).output)
    source = AudioSource("a.json", sample_rate=RATE)
    for call in (
        lambda: source[2],
        lambda: AudioSource(inputs, sample_rate=RATE),
        lambda: FeatureSource(url("x")),
    ):
        with pytest.raises(OSError, match=r"127\.0\.0\.1") as caught:
            call()
        shown += traceback.format_exception(caught.value)
    web.shutdown()
    stored = assert_holds("parquet", range(2))
    shown += map(repr, (source.keys, source.records, source.paths, stored.records, stored.sources))
    shown += [path.read_text() for path in Path("npy").rglob("*.json*")]
    assert SECRET not in "".join(shown) + caplog.text


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("s3://KEY:se/cr+et@bucket/a@1.wav", "s3://bucket/a@1.wav"),
        ("https://token@host/a.tar?X-Amz-Signature=abc&b=c", "https://host/a.tar"),
        ("sftp://me:p@ss@host:22/a b.wav", "sftp://host:22/a b.wav"),
        ("simplecache::ftp://me:1234@host/a", "simplecache::ftp://host/a"),
        *(
            (url, url)
            for url in ("http://host:8080/a@1.wav", "abfs://box@account/a", "s3://b/?.tar")
        ),
    ],
)
def test_a_url_is_cut_down_to_where_it_points(url, name):
    assert without_credentials(url) == name


def test_a_drivers_message_loses_what_it_quotes():
    options = {"endpoint_url": "there", "headers": {"Authorization": "Bearer abc"}}
    message = hide_secrets("there: 'Bearer abc' or hunter2", "ftp://me:hunter2@host/a", options)
    assert message == "there: '***' or ***"
