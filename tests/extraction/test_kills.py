"""However a run ends, the next one leaves exactly one result for each example."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from corpora import FORMATS, assert_holds, clip, encoded, extract, write_corpus
from support import run_python

from jaxdsp._extraction import workers
from jaxdsp._folders import manifest, npy
from jaxdsp.data import FeatureSource

pytestmark = pytest.mark.usefixtures("in_tmp_path")
formats = pytest.mark.parametrize("format", FORMATS)

# Forks a run that dies before its first change to the disk, then before its second, and so on.
KILLS = """
import itertools, os, shutil, signal, sys
from corpora import extract
from jaxdsp._folders import npy, parquet_writer
npy.SECONDS_BETWEEN_COMMITS, parquet_writer.MOST_ROWS = 0, 2
options = {"format": sys.argv[1], "check_fn": False}
extract("in", "warm", **options)
for survivors in itertools.count():
    shutil.copytree("start", out := f"out{survivors}")
    if not os.fork():
        calls = itertools.count()
        def dying(change):
            def changed(*arguments):
                if next(calls) == survivors:
                    os.kill(os.getpid(), signal.SIGKILL)
                return change(*arguments)
            return changed
        os.replace, os.unlink = dying(os.replace), dying(os.unlink)
        extract("in", out, **options)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        print(survivors)
        break
"""


@formats
def test_a_run_that_is_killed_at_any_step_is_finished_by_the_next(format):
    # The run has examples to add, and one to replace in a part that holds others.
    write_corpus("in", "files", 3)
    extract("in", "start", format=format)
    for name, n in (("u001", 9), ("u003", 3), ("u004", 4), ("u005", 5)):
        Path(f"in/{name}.flac").write_bytes(encoded(clip(n)))
    steps = int(run_python(KILLS, format, PYTHONPATH=str(Path(__file__).parents[1])))
    assert steps > 15
    written = []
    for out in (f"out{step}" for step in range(steps + 1)):
        assert {"u000.flac", "u001.flac", "u002.flac"} <= set(FeatureSource(out).keys)
        written.append(extract("in", out, format=format).written)
        assert_holds(out, [0, 2, 3, 4, 5, 9])
        assert {
            p.name for p in Path(out).rglob("*") if p.suffix in (".partial", ".ticket")
        } == set()
    assert {0, 2, 4} <= set(written)


@formats
def test_work_that_is_done_twice_in_other_pieces_is_stored_once(format, monkeypatch):
    process = workers.process

    def twice(jobs, computation, writer, threads):
        jobs = list(jobs)
        for piece in (jobs[3:8], jobs, jobs[6:]):
            list(process(piece, computation, writer, threads))
        return process(jobs, computation, writer, threads)

    monkeypatch.setattr(workers, "process", twice)
    extract(write_corpus("in", "parquet"), "out", format=format)
    assert_holds("out", range(12))


@formats
def test_a_task_that_outlives_its_run_commits_nothing(format, monkeypatch):
    process, late = workers.process, []

    def remembered(jobs, *others):
        late.extend([list(jobs), *others])
        return process(*late)

    monkeypatch.setattr(workers, "process", remembered)
    extract(write_corpus("in", "tar"), "out", format=format)
    with pytest.raises(RuntimeError, match="ticket is not in"):
        list(process(late[0][2:], *late[1:]))
    assert_holds("out", range(12))


def test_a_manifest_that_a_slower_job_overwrites_is_written_again(monkeypatch):
    inputs, encode, others = write_corpus("in", "files"), manifest._encode, [(1, 2)]

    def slow(lines):
        lines = list(lines)
        # This job has read for its last merge. The other starts and ends before it writes.
        if others and committed:
            extract(inputs, "out", shard=others.pop())
        return encode(lines)

    committed, write_journal = [], npy.write_journal
    monkeypatch.setattr(npy, "SECONDS_BETWEEN_COMMITS", 1e6)
    monkeypatch.setattr(npy, "write_journal", lambda *a: committed.append(write_journal(*a)))
    monkeypatch.setattr(manifest, "_encode", slow)
    extract(inputs, "out", shard=(0, 2))
    assert not others
    assert_holds("out", range(12))
    assert not os.listdir("out/.jaxdsp/journals")


@formats
def test_nothing_rests_on_a_lock_or_on_the_work_folder(format, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    extract(write_corpus("in", "tar"), "out", format=format)
    shutil.rmtree("out/.jaxdsp")
    assert_holds("out", range(12))
    assert extract("in", "out", format=format).up_to_date == 12
