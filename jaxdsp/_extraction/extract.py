"""The public function."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._extraction.computation import Function
from jaxdsp._extraction.engine import FormatName, Request, run
from jaxdsp._extraction.report import Report
from jaxdsp._extraction.share import Share
from jaxdsp._folders.records import Settings
from jaxdsp._inputs.segment import Segment
from jaxdsp._io.source import Bytes, PathLike
from jaxdsp._storage import Options
from jaxdsp._storage.credentials import without_credentials

Input = PathLike | Segment


def extract(
    fn: Callable[[np.ndarray], Any],
    inputs: Input | Iterable[Input],
    out: PathLike,
    *,
    sample_rate: float,
    format: FormatName = "npy",
    client: Any = None,
    storage_options: Options = None,
    channel: int | None = None,
    audio_field: str | None = None,
    shard: tuple[int, int] = (0, 1),
    threads: int | None = None,
    check_fn: bool = True,
) -> Report:
    """Stores `fn(clip)` for every example of a corpus. Call it again to resume, or to update.

    An example that fails does not stop the others. It is named in the report, and tried again by
    the next call. A terminal or a notebook shows a progress bar.

    Args:
        fn: Takes a mono float32 NumPy array of shape `(samples,)`, and returns one array, whose
            last axis counts as its length. It is called on several threads at once.
        inputs: Paths or fsspec URLs of files, folders, globs, tar shards, Parquet files and NeMo
            manifests, and segments of files; or one of them.
        out: The feature folder, as a path or a URL.
        sample_rate: The rate that every clip is resampled to.
        format: "npy" for a file for each example, or "parquet" for a few large ones.
        client: A `dask.distributed.Client`, whose workers read, compute and write. By default,
            this process's threads do.
        storage_options: fsspec's options for the store, or a dict of them for each protocol.
        channel: The number of one channel to take, from 0. By default all are averaged.
        audio_field: The suffix of the tar members, or the Parquet column, to take the audio from,
            where an example has several.
        shard: `(index, count)`, to do one part of the inputs, as one job of an array.
        threads: How many to use without a client. By default one for each core up to 16, and at
            least 8 with a URL.
        check_fn: Whether to apply `fn` to a test clip first, twice, and to refuse a folder whose
            function gave another result. A random function, or one that raises, is not checked.

    Returns:
        A `Report`. If anything failed or was left out, there is a warning too.

    Raises:
        ValueError: Two examples have one key, or `out` holds other features.

    See Also:
        `FeatureSource` reads the folder.

    Example:
        >>> dsp.io.save("clip.wav", np.zeros(16000), 16000)
        >>> dsp.data.extract(dsp.host.whisper, "*.wav", "mel", sample_rate=16000)
        Report(written=1, up_to_date=0, seconds=1.0, failed={}, warnings=[])
        >>> dsp.data.FeatureSource("mel")[0].shape
        (80, 100)
    """
    if not callable(fn):
        raise TypeError(f"fn must be a function of one clip, got {fn!r:.80}")
    if not isinstance(out, str | os.PathLike):
        raise TypeError(f"out must be a path or a URL, got {out!r:.80}")
    if client is not None and not hasattr(client, "nthreads"):
        raise TypeError(f"client must be a dask.distributed.Client or None, got {client!r:.80}")
    settings: Settings = {"preset": None, "sample_rate": checks.rate("sample_rate", sample_rate)}
    if channel is not None:
        settings["channel"] = checks.integer("channel", channel, 0)
    if audio_field is not None:
        settings["audio_field"] = audio_field
    request = Request(
        Function(fn, settings),
        _checked_inputs(inputs),
        out,
        checks.choice("format", format, FormatName),
        client,
        storage_options,
        Share(*checks.shard(shard)),
        None if threads is None else checks.integer("threads", threads, 1, 1024),
        checks.flag("check_fn", check_fn),
    )
    report = run(request, verbose=False)
    if problems := [*report.failed.values(), *report.warnings]:
        checks.warn(
            f"the report has {len(report.failed)} in `failed` and {len(report.warnings)} in "
            f"`warnings`, such as: {problems[0]}"
        )
    return report


def _checked_inputs(inputs: Any) -> list[Input]:
    """Bytes would have no name to make a key of, and no stamp to resume by."""
    is_one = isinstance(inputs, str | Bytes) or not isinstance(inputs, Iterable)
    listed = [inputs] if is_one else list(inputs)
    for item in listed:
        if not isinstance(item.audio if isinstance(item, Segment) else item, str | os.PathLike):
            got = without_credentials(repr(item))
            raise TypeError(f"inputs must be paths, URLs or Segments of them, got {got:.80}")
    if not listed:
        raise ValueError("inputs must name at least one file or folder, got none")
    return listed
