"""Random-access sources for Grain, or for any loader that indexes a sequence.

They use NumPy and `jaxdsp.host` only, so they are safe in forked and in spawned workers.
"""

import functools
import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxdsp import host, io
from jaxdsp._bucketing.batching import Batch, checked_clip, pack, plan_batches
from jaxdsp._bucketing.buckets import Buckets, checked_buckets
from jaxdsp._core import checks
from jaxdsp._core.fractions import resampled_length
from jaxdsp._core.padded import Padded
from jaxdsp._io.discovery import has_suffix, walk

__all__ = ["AudioSource", "BucketedBatches"]


class AudioSource:
    """Recordings as mono float32 clips of shape `(samples,)`, decoded when they are indexed.

    Args:
        paths: Files and folders, or one of them. Folders are walked in sorted order.
        sample_rate: The rate that every clip is resampled to.

    Attributes:
        paths: The files, in the order of their indices.

    Example:
        >>> dsp.io.save("clip.wav", np.zeros((2, 44100)), 44100)
        >>> source = dsp.data.AudioSource(".", sample_rate=16000)
        >>> len(source), source[0].shape, source.lengths
        (1, (16000,), array([16000]))
    """

    def __init__(
        self, paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]], *, sample_rate: int
    ) -> None:
        self.sample_rate = checks.integer("sample_rate", sample_rate)
        given = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        found = [
            filter(has_suffix, walk(p, _raise)) if p.is_dir() else [p.resolve(True)] for p in given
        ]
        self.paths = tuple(os.path.abspath(path) for group in found for path in group)
        if not self.paths:
            raise ValueError(f"paths must hold at least one audio file, got {paths}")

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        """Each clip's length, read from the headers on first use."""
        infos = map(io.info, self.paths)
        return np.array(
            [resampled_length(i.frames, self.sample_rate, i.sample_rate) for i in infos]
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        x, rate = io.load(self.paths[index], mono=True)
        return host.resample(x[0], rate, self.sample_rate)

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint.
        return f"AudioSource({len(self)} files, {self.sample_rate} Hz, {_digest(self.paths)})"


class BucketedBatches:
    """Batches of clips of similar length, with one fixed shape for each bucket.

    Item `i` is `(indices, Padded)` and depends only on `i` and the arguments, so a loader resumes
    from a step number alone. Each epoch holds every clip once. Rows that fill up a bucket's last
    batch have length 0 and index -1.

    Args:
        source: A sequence of `(..., samples)` clips that differ only in length.
        max_samples: The most samples in one shard's batch, counting padding but not channels.
        buckets: The lengths to pad to; by default `Buckets.geometric()`.
        lengths: Each clip's length; by default `source.lengths`.
        seed: Shuffles every epoch differently. Without it, batches go from short to long.
        epochs: How many passes the items cover.
        shard: `(index, count)`. All shards have the same shape at each step, and different rows.

    Example:
        >>> clips = [np.ones(n) for n in (90, 400, 100)]
        >>> batches = dsp.data.BucketedBatches(
        ...     clips, max_samples=400, buckets=[100, 400], lengths=map(len, clips)
        ... )
        >>> [(indices.tolist(), batch.data.shape) for indices, batch in batches]
        [([0, 2, -1, -1], (4, 100)), ([1], (1, 400))]
    """

    def __init__(
        self,
        source: Sequence[Any] | AudioSource,
        *,
        max_samples: int,
        buckets: Buckets | Iterable[int] | None = None,
        lengths: Iterable[int] | None = None,
        seed: int | None = None,
        epochs: int = 1,
        shard: tuple[int, int] = (0, 1),
    ) -> None:
        lengths = getattr(source, "lengths", None) if lengths is None else lengths
        sizes = np.array(
            [] if lengths is None else list(map(checked_buckets(buckets), lengths)), int
        )
        if len(sizes) != len(source) or not len(sizes):
            raise ValueError(
                f"lengths must have one entry for each of {len(source)} clips, got {len(sizes)}"
            )
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise TypeError(f"shard must be (index, count), got {shard!r}")
        self._source, self._sizes = source, sizes
        self._max_samples = checks.integer("max_samples", max_samples, 1, 2**36)
        self._seed = None if seed is None else checks.integer("seed", seed, 0, 2**64)
        self._shards = checks.integer("the count in shard", shard[1], 1, 2**20)
        self._shard = checks.integer("the index in shard", shard[0], 0, self._shards - 1)
        self._plan = 0, self._planned(0)
        self._length = checks.integer("epochs", epochs) * len(self._plan[1])

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> tuple[np.ndarray, Padded]:
        planned, plan = self._plan
        epoch, step = divmod(range(self._length)[index], len(plan))
        if epoch != planned:
            plan = self._planned(epoch)
            self._plan = epoch, plan
        members, rows, size = plan[step]
        own = members[self._shard :: self._shards]
        # A shard with no clip of its own still needs the clips' channels and type.
        clips = [checked_clip(self._source[int(i)], f"source[{i}]") for i in own] or [
            checked_clip(self._source[int(members[0])], "source")[..., :0]
        ]
        for i, clip in zip(own, clips, strict=False):
            if clip.shape[-1] > size or clip.shape[:-1] != clips[0].shape[:-1]:
                raise ValueError(
                    f"source[{i}] must fit shape {(*clips[0].shape[:-1], size)}, as its length "
                    f"promised; got {clip.shape}"
                )
        return np.pad(own, (0, rows - len(own)), constant_values=-1), pack(clips, rows, size)

    def __repr__(self) -> str:
        settings = self._sizes.tolist(), self._max_samples, self._seed, self._shard, self._shards
        return f"BucketedBatches({len(self)} batches, {_digest(settings)})"

    def _planned(self, epoch: int) -> list[Batch]:
        """Each step's batch, across all shards."""
        rng = None if self._seed is None else np.random.default_rng([self._seed, epoch])
        plan = []
        for size in np.unique(self._sizes).tolist():
            members = np.flatnonzero(self._sizes == size)
            members = members if rng is None else rng.permutation(members)
            plan += plan_batches(members, (size,), self._max_samples, self._shards)
        return plan if rng is None else [plan[i] for i in rng.permutation(len(plan))]


def _raise(error: OSError) -> None:
    raise error


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]
