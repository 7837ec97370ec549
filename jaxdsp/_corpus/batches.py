"""A source's clips as a random-access sequence of padded batches."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

import numpy as np

from jaxdsp._bucketing.batching import Batch, checked_clip, pack, plan_batches
from jaxdsp._bucketing.buckets import Buckets, checked_buckets
from jaxdsp._core import checks
from jaxdsp._corpus.digest import digest
from jaxdsp._corpus.labels import Labels

TooLong = Literal["error", "crop", "drop"]
_DROPPED = 0  # The bucket size that marks a dropped clip.


class RandomAccess(Protocol):
    """Anything with a length and integer indices."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Any: ...


class BucketedBatches:
    """Batches of clips of similar length, with one fixed shape for each bucket.

    Item `i` is `(indices, Padded)`, or with labels `(indices, Padded, Padded labels)`. It depends
    only on `i` and the arguments, so a loader resumes from a step number alone. Each epoch holds
    every clip once. Rows that fill up a batch have length 0 and index -1.

    Args:
        source: A sequence of `(..., samples)` clips that differ only in length.
        max_samples: The most samples in one shard's batch, counting padding but not channels. A
            batch has `batch_multiple` rows even if that is more.
        buckets: The lengths to pad to; by default `Buckets.geometric()`.
        lengths: Each clip's length; by default `source.lengths`.
        seed: Shuffles every epoch differently. Without it, batches go from short to long.
        epochs: How many passes the items cover.
        shard: `(index, count)`. All shards have the same shape at each step, and different rows.
        labels: For each clip a number, which becomes a row of one, or an array `(..., length)`.
            They become int32 or float32, padded to the longest in the clip's bucket.
        batch_multiple: What each batch's rows are a multiple of, such as the number of devices.
        too_long: "crop" keeps the start of a clip that is longer than the largest bucket or
            `max_samples`, or that turns out longer than the bucket that `lengths` chose. Its label
            stays whole. "drop" leaves it out. With "error", buckets go on growing, and only a clip
            that outgrows its bucket is an error.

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
        source: RandomAccess,
        *,
        max_samples: int,
        buckets: Buckets | Iterable[int] | None = None,
        lengths: Iterable[int] | None = None,
        seed: int | None = None,
        epochs: int = 1,
        shard: tuple[int, int] = (0, 1),
        labels: RandomAccess | Iterable[Any] | None = None,
        batch_multiple: int = 1,
        too_long: TooLong = "error",
    ) -> None:
        self._source, self._too_long = source, checks.choice("too_long", too_long, TooLong)
        self._max_samples = checks.integer("max_samples", max_samples, 1, 2**36)
        self._seed = None if seed is None else checks.integer("seed", seed, 0, 2**64)
        self._shard, self._shards = checks.shard(shard)
        self._multiple = checks.integer("batch_multiple", batch_multiple, 1, 2**20)
        epochs, buckets = checks.integer("epochs", epochs), checked_buckets(buckets)
        lengths = getattr(source, "lengths", None) if lengths is None else lengths
        self._sizes = self._bucket_sizes([] if lengths is None else lengths, buckets)
        self._labels = None if labels is None else Labels(labels, len(source))
        self._members = {
            size: np.flatnonzero(self._sizes == size)
            for size in np.unique(self._sizes).tolist()
            if size != _DROPPED
        }
        self._label_sizes = {
            size: max(int(self._labels.lengths[members].max()), 1)
            for size, members in self._members.items()
            if self._labels
        }
        self._plan = 0, self._plan_epoch(0)
        self._length = epochs * len(self._plan[1])

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        planned, plan = self._plan
        epoch, step = divmod(range(self._length)[index], len(plan))
        if epoch != planned:
            plan = self._plan_epoch(epoch)
            self._plan = epoch, plan
        members, rows, size = plan[step]
        clips = {i: self._clip(i, size) for i in members[self._shard :: self._shards].tolist()}
        # A batch with no clip of its own still needs the clips' channels and type.
        model = next(iter(clips.values())) if clips else self._clip(int(members[0]), size)
        for i, clip in clips.items():
            outgrown = clip.shape[-1] > size and self._too_long == "error"
            if outgrown or clip.shape[:-1] != model.shape[:-1]:
                raise ValueError(
                    f"source[{i}] must fit shape {(*model.shape[:-1], size)}, as its length "
                    f"promised; got {clip.shape}" + '. Pass too_long="crop" or "drop"' * outgrown
                )
        kept = [i for i, clip in clips.items() if clip.shape[-1] <= size]
        indices = np.pad(np.array(kept, int), (0, rows - len(kept)), constant_values=-1)
        batch = pack([clips[i] for i in kept] or [model[..., :0]], rows, size)
        if self._labels is None:
            return indices, batch
        return indices, batch, self._labels.pack(kept, rows, self._label_sizes[size])

    def __repr__(self) -> str:
        # Grain compares this when it restores a checkpoint.
        settings = self._sizes.tolist(), self._max_samples, self._seed, self._shard, self._shards
        options = self._multiple, self._too_long, self._labels and self._labels.lengths.tolist()
        return f"BucketedBatches({len(self)} batches, {digest(settings + options)})"

    def _bucket_sizes(self, lengths: Iterable[int], buckets: Buckets) -> np.ndarray:
        """Each clip's bucket."""
        counts = np.array([checks.integer("each of lengths", n, 0) for n in lengths], int)
        if len(counts) != len(self._source) or not len(counts):
            raise ValueError(
                f"lengths must have one entry for each of {len(self._source)} clips, "
                f"got {len(counts)}"
            )
        distinct, places = np.unique(counts, return_inverse=True)
        sizes = np.array([buckets(n) for n in distinct.tolist()])[places]
        if self._too_long == "error":
            return sizes
        longest = min(buckets.sizes[-1], self._max_samples)
        sizes = np.minimum(sizes, longest)
        if self._too_long == "drop":
            if distinct[0] > longest:
                raise ValueError(
                    f'too_long="drop" would leave no clip: the shortest has {distinct[0]} samples, '
                    f"and buckets and max_samples allow {longest}"
                )
            sizes[counts > longest] = _DROPPED
        return sizes

    def _clip(self, index: int, size: int) -> np.ndarray:
        clip = checked_clip(self._source[index], f"source[{index}]")
        return clip[..., :size] if self._too_long == "crop" else clip

    def _plan_epoch(self, epoch: int) -> list[Batch]:
        """Each step's batch, across all shards."""
        rng = None if self._seed is None else np.random.default_rng([self._seed, epoch])
        plan = []
        for size, members in self._members.items():
            order = members if rng is None else rng.permutation(members)
            plan += plan_batches(order, (size,), self._max_samples, self._shards, self._multiple)
        return plan if rng is None else [plan[i] for i in rng.permutation(len(plan))]
