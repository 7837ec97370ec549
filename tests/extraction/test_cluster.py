"""A Dask scheduler with two worker processes, and an S3 server."""

import itertools
import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from corpora import FORMATS, RATE, assert_holds, clip, extract, two_rows, write_corpus
from servers import SECRET, dask_client

import jaxdsp as dsp
from jaxdsp._cli.main import main
from jaxdsp._extraction import workers

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:the report"),
]


@pytest.fixture(scope="module")
def client(s3):
    with dask_client() as started:
        yield started


def test_everything_listens_on_loopback(client):
    processes = psutil.Process(), *psutil.Process().children(recursive=True)
    listening = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


@pytest.mark.parametrize(("form", "format"), [("tar", "parquet"), ("parquet", "npy")])
def test_workers_read_and_write_the_store_themselves(client, s3, form, format, monkeypatch):
    write_corpus("in", form, scale=100)
    s3.upload("in", inputs := f"s3://bucket/{form}")
    tasks, cut = [], workers.cut_into_tasks
    monkeypatch.setattr(
        workers, "cut_into_tasks", lambda *a: (tasks.append(t) or t for t in cut(*a))
    )
    # This process may neither open a shard nor write features.
    monkeypatch.setattr("jaxdsp._storage.remote.Url.open", None)
    monkeypatch.setattr("jaxdsp._storage.remote.Url.take", None)
    for done in (0, 12):
        report = extract(
            inputs,
            out := f"s3://bucket/out-{form}",
            format=format,
            client=client,
            storage_options=s3.options,
        )
        assert (report.written, report.up_to_date, report.failed) == (12 - done, done, {})
    monkeypatch.undo()
    assert_holds(out, range(12), s3.options, scale=100)
    assert max(map(len, tasks)) < 2000
    assert [len(workers.unpack(task)) for task in tasks] == [3] * 4


def test_a_write_that_fails_is_tried_again_and_logs_no_credential(client, s3, monkeypatch):
    puts = itertools.count()
    fails = lambda method, path: method == "PUT" and path.endswith(".parquet") and next(puts) < 2  # noqa: E731
    monkeypatch.setattr(s3, "fails", fails)
    options = s3.options | {"config_kwargs": {"retries": {"total_max_attempts": 1}}}
    client.run(lambda: setattr(__import__("s3fs").S3FileSystem, "retries", 1))
    client.run(lambda: logging.getLogger("distributed.worker").setLevel(logging.WARNING))
    out = "s3://bucket/flaky"
    report = extract(
        write_corpus("in", "tar"), out, format="parquet", client=client, storage_options=options
    )
    assert report.written == 12
    assert_holds(out, range(12), s3.options)
    logs = str(client.get_worker_logs())
    assert "Compute Failed" in logs
    assert SECRET not in logs
    assert "\\\\x" not in logs  # Nor any packed jobs.


def test_the_command_takes_a_scheduler(client):
    write_corpus("in", "tar", scale=10)
    Path("in/2.tar").write_text("not an archive")
    command = ["features", "in", "--out", "out", "--scheduler", client.scheduler.address]
    result = CliRunner().invoke(main, [*command, "--format", "parquet"], catch_exceptions=False)
    assert "12 rows written to out, 0 up to date, 1 failed" in result.output
    assert "2.tar could not be read as a tar file" in result.output
    for n, features in enumerate(dsp.data.FeatureSource("out")):
        expected = dsp.host.whisper(dsp.host.resample(clip(n, 10), RATE, 16000))
        np.testing.assert_allclose(features, expected, atol=1e-4)


def test_a_folder_that_the_workers_cannot_see_is_an_error(client):
    with pytest.raises(RuntimeError, match="a worker cannot see that folder"):
        extract(write_corpus("in", "tar"), f"memory://{os.getcwd()}/out", client=client)


@pytest.mark.parametrize("format", FORMATS)
def test_a_worker_is_killed_in_mid_run(client, format, tmp_path):
    def fn(x):
        if len(x) == 407 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return two_rows(x)

    report = extract(write_corpus("in", "tar"), "out", fn, format=format, client=client)
    assert (os.path.exists("killed"), report.written, report.failed) == (True, 12, {})
    assert_holds("out", range(12))


def test_a_clip_that_kills_every_worker_is_named_and_the_rest_are_done(client):
    def fn(x):
        return os.kill(os.getpid(), signal.SIGKILL) if len(x) == 405 else two_rows(x)

    report = extract(write_corpus("in", "files", 8), "out", fn, format="parquet", client=client)
    assert list(report.failed) == ["u005.flac"]
    assert "every worker that tried it died" in report.failed["u005.flac"]
    assert_holds("out", [0, 1, 2, 3, 4, 6, 7])


def test_a_driver_is_killed_and_its_tasks_run_on(client, tmp_path):
    script = """
import os, sys, time, distributed
from corpora import extract, two_rows
here = os.getcwd()
def fn(x):
    if len(x) == 407:
        open(f"{here}/waiting", "w").close()
        while not os.path.exists(f"{here}/go"):
            time.sleep(0.02)
    return two_rows(x)
extract("in", "out", fn, format="parquet", client=distributed.Client(sys.argv[1]))
"""
    write_corpus("in", "tar")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-c", script, client.scheduler.address]
    with subprocess.Popen(command, env=environment) as driver:
        while not os.path.exists("waiting"):
            assert driver.poll() is None
            time.sleep(0.02)
        driver.kill()
    assert extract("in", "out", format="parquet").written > 0
    Path("go").touch()
    # Each worker has one thread, so this waits for the task that was left behind.
    client.gather([client.submit(int, workers=[w], pure=False) for w in client.nthreads()])
    assert_holds("out", range(12))
