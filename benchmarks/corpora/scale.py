"""Many short examples from tar shards to Parquet, each run a whole `jaxdsp features` process."""

import io
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import jaxdsp as dsp
from benchmarks.corpora.setup import cluster, write_tar
from benchmarks.harness import noise

_IN_A_SHARD, _SHARDS = 10_000, 100
# A child's own peak, as `wait4` would count this process's memory at the fork too.
_MEASURED = """
import atexit, re, runpy, time
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
atexit.register(lambda: print(time.process_time(), peak()))
runpy.run_module("jaxdsp", run_name="__main__")
"""


def table(folder: Path) -> Iterator[str]:
    """The time and the driver's cost, for a tenth of the examples, for all, and to run again."""
    dsp.io.save(clip := io.BytesIO(), 0.01 * noise(1600), 16000, format="flac", subtype="PCM_16")
    shards = [folder / f"{i:03}.tar" for i in range(_SHARDS)]
    for shard in shards:
        write_tar(shard, ((f"{shard.stem}-{n:05}", clip.getvalue()) for n in range(_IN_A_SHARD)))
    out = folder / "out"

    def row(name: str, inputs: list[Path], *options: str, again: bool = False) -> str:
        if not again:
            shutil.rmtree(out, ignore_errors=True)
        command = [sys.executable, "-c", _MEASURED, "features", *inputs, "--out", out, *options]
        start = time.perf_counter()
        done = subprocess.run(
            [*map(str, command), "--format", "parquet"], capture_output=True, text=True, check=True
        )
        seconds, (busy, peak) = time.perf_counter() - start, map(float, done.stdout.split()[-2:])
        count = len(inputs) * _IN_A_SHARD
        assert f"{count} {'up to date' if again else 'rows'}" in done.stdout
        return f"| {name} | {seconds:.1f} s | {busy:.1f} s | {peak / 1e6:.0f} MB |"

    yield "| examples of 0.1 s | time | the driver's CPU time | its peak memory |"
    yield "|---|--:|--:|--:|"
    yield row("10⁵", shards[: _SHARDS // 10])
    yield row("10⁶", shards)
    yield row("10⁶, run again", shards, again=True)
    with cluster() as client:
        yield row("10⁶, on Dask", shards, "--scheduler", client.scheduler.address)
        yield row(
            "10⁶, on Dask, run again", shards, "--scheduler", client.scheduler.address, again=True
        )
