"""The same 1000 recordings from each kind of input, on threads and on Dask, and through Lhotse."""

import contextlib
import functools
import importlib.util
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import jaxdsp as dsp
from benchmarks.command_line import write_recordings
from benchmarks.corpora.setup import cluster, write_parquet, write_tar

_RATE, _SHARDS, _ROUNDS = 16000, 4, 7
_FRONT_ENDS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "whisper": dsp.host.whisper,
    # With the defaults of Lhotse's `Fbank`.
    "kaldi_fbank": functools.partial(
        dsp.host.kaldi_fbank, num_mel_bins=80, snip_edges=False, high_freq=-400, input_scale=1
    ),
}


def table(folder: Path) -> Iterator[str]:
    """Each job's speed, and its ratio to the job that it is held against."""
    write_recordings(folder / "files", _RATE, 1)
    clips = [(file.stem, file.read_bytes()) for file in sorted((folder / "files").iterdir())]
    for i in range(_SHARDS):
        write_tar(folder / f"tar/{i}.tar", clips[i::_SHARDS])
        write_parquet(folder / f"Parquet/{i}.parquet", clips[i::_SHARDS])
    out, hours = folder / "out", sum(dsp.io.info(audio).duration for _, audio in clips) / 3600

    def ours(inputs: str, front_end: str = "whisper", **options: Any) -> Callable[[], None]:
        def run() -> None:
            fn = _FRONT_ENDS[front_end]
            report = dsp.data.extract(fn, folder / inputs, out, sample_rate=_RATE, **options)
            assert report.written == len(clips)

        return run

    with contextlib.ExitStack() as stack:
        client = stack.enter_context(cluster())
        jobs = {
            "files to npy": ours("files"),
            "tar to npy": ours("tar"),
            "Parquet to npy": ours("Parquet"),
            "tar to Parquet": ours("tar", format="parquet"),
            "tar to npy, on Dask": ours("tar", client=client),
            "tar to Parquet, on Dask": ours("tar", format="parquet", client=client),
            "files to npy, `kaldi_fbank`": ours("files", "kaldi_fbank"),
        }
        against = {
            **dict.fromkeys(("tar to npy", "Parquet to npy", "tar to Parquet"), "files to npy"),
            "tar to npy, on Dask": "tar to npy",
            "tar to Parquet, on Dask": "tar to Parquet",
        }
        if importlib.util.find_spec("lhotse"):
            peers = _quickest_of_lhotse(folder / "files", out, stack)
            against |= zip(("files to npy", "files to npy, `kaldi_fbank`"), peers, strict=True)
            jobs |= peers
        rounds = [[_seconds(job, out) for job in jobs.values()] for _ in range(_ROUNDS + 1)]
    seconds = dict(zip(jobs, np.median(rounds[1:], axis=0), strict=True))
    yield f"| {hours:.1f} hours of FLAC | time | times real time | speed-up |\n|---|--:|--:|---|"
    for name, taken in seconds.items():
        ratio = (
            f"{seconds[against[name]] / taken:.2f} over {against[name]}" if name in against else ""
        )
        yield f"| {name} | {taken:.2f} s | {3600 * hours / taken:.0f} | {ratio} |"


def _quickest_of_lhotse(
    audio: Path, out: Path, stack: contextlib.ExitStack
) -> dict[str, Callable[[], Any]]:
    from benchmarks.corpora import lhotse_peer

    found = {}
    for front_end, ways in stack.enter_context(lhotse_peer.ways(audio, out)).items():
        for way in ways.values():
            shutil.rmtree(out, ignore_errors=True)
            lhotse_peer.check_agreement(way(), _FRONT_ENDS[front_end])
        name = min(ways, key=lambda name, ways=ways: _seconds(ways[name], out))  # type: ignore[misc]
        found[f"Lhotse's `{lhotse_peer.EXTRACTORS[front_end].__name__}` in {name}"] = ways[name]
    return found


def _seconds(job: Callable[[], Any], out: Path) -> float:
    shutil.rmtree(out, ignore_errors=True)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
