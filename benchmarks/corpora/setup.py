"""Shards to read, and a cluster on loopback."""

import contextlib
import io
import logging
import os
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import distributed
import pyarrow as pa
import pyarrow.parquet as pq

CORES = sorted(os.sched_getaffinity(0))
_TEXT = "the quick brown fox jumps over the lazy dog, and goes on to say a little more than that"

Clips = Iterable[tuple[str, bytes]]


def write_tar(path: Path, clips: Clips) -> None:
    """Each key's FLAC and a transcript, as WebDataset has them."""
    path.parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for key, audio in clips:
            for suffix, content in (("flac", audio), ("txt", f"{key} {_TEXT}".encode())):
                header = tarfile.TarInfo(f"{key}.{suffix}")
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))


def write_parquet(path: Path, clips: Clips) -> None:
    """The same in row groups of 100, as `datasets` has them."""
    path.parent.mkdir(exist_ok=True)
    rows = [{"audio": {"bytes": b, "path": f"{k}.flac"}, "text": f"{k} {_TEXT}"} for k, b in clips]
    pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=100, use_dictionary=False)


@contextlib.contextmanager
def loopback_client(workers: int, log_level: int) -> Iterator[Any]:
    """Yields a client of worker processes that listen only on loopback. The tests use it too."""
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=log_level,
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@contextlib.contextmanager
def cluster() -> Iterator[Any]:
    """Yields a client of one worker process on each core."""
    with loopback_client(len(CORES), logging.ERROR) as client:
        for worker, core in zip(client.nthreads(), CORES, strict=True):
            client.run(_pin, core, workers=[worker])
        yield client


def _pin(core: int) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), {core})
