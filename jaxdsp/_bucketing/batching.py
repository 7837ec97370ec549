"""Packs clips into `Padded` batches in NumPy, where a new length compiles nothing."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._boundary import Padded
from jaxdsp._boundary.padded import unchecked_padded
from jaxdsp._bucketing.buckets import Buckets, checked_buckets
from jaxdsp._core import checks
from jaxdsp._core.dtypes import as_array, is_traced, working_dtype
from jaxdsp._core.memory import aligned_empty


def pad_to_bucket(
    clips: Sequence[Any],
    buckets: Buckets | Iterable[int] | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Padded:
    """Stacks clips, zero-padded to the bucket of the longest. It uses NumPy only.

    Args:
        clips: Arrays of shape `(..., samples)` that differ only in length.
        buckets: The lengths to choose from; by default `Buckets.geometric()`.
        dtype: The type of the data, such as `np.int32` for labels. By default the clips keep
            theirs, as in `np.stack`.

    Returns:
        A `Padded` of NumPy arrays: data `(clips, ..., bucket)` and lengths `(clips,)`.

    See Also:
        `batches` groups clips of similar length, and `bucketed` also crops the results.

    Example:
        >>> batch = dsp.pad_to_bucket([np.ones(300), np.ones(1100)])
        >>> batch.data.shape, batch.lengths
        ((2, 1280), array([ 300, 1100], dtype=int32))
    """
    checked = checked_clips(clips)
    if not checked:
        raise ValueError("clips must hold at least one clip, got none")
    for i, clip in enumerate(checked):
        if clip.shape[:-1] != checked[0].shape[:-1]:
            raise ValueError(
                f"clips must differ only in their last axis; got {checked[0].shape} for clips[0] "
                f"and {clip.shape} for clips[{i}]"
            )
    size = checked_buckets(buckets)(max(clip.shape[-1] for clip in checked))
    if dtype is None:
        return pack(checked, len(checked), size, _common_dtype(checked))
    dtype = np.dtype(dtype)
    if not (jnp.issubdtype(dtype, np.number) or dtype.kind == "b"):
        raise TypeError(f"dtype must be a type of numbers, got {dtype}")
    converted = [cast_without_loss(clip, dtype, f"clips[{i}]") for i, clip in enumerate(checked)]
    return pack(converted, len(checked), size, dtype)


def cast_without_loss(clip: np.ndarray, dtype: np.dtype, name: str) -> np.ndarray:
    """Converts a clip, unless that would change an integer or drop an imaginary part."""
    if clip.dtype.kind == "c" and dtype.kind != "c":
        raise TypeError(f"{name} must be real to become {dtype}, got dtype {clip.dtype}")
    with np.errstate(all="ignore"):
        converted = clip.astype(dtype, copy=False)
    if dtype.kind in "biu" and (changed := converted != clip).any():
        raise ValueError(f"{name} must hold values of type {dtype}, got {clip[changed][0]}")
    return converted


def batches(
    clips: Sequence[Any], *, max_samples: int, buckets: Buckets | Iterable[int] | None = None
) -> Iterator[tuple[np.ndarray, Padded]]:
    """Groups clips of similar length into batches, with one fixed shape for each bucket.

    Args:
        clips: Arrays of shape `(..., samples)`. Only those that agree in type and leading axes
            share a batch.
        max_samples: The most values in a batch, padding and channels included. A clip whose bucket
            is larger gets a batch of its own.
        buckets: The lengths to choose from; by default `Buckets.geometric()`.

    Yields:
        `(indices, batch)`, where row `i` of the batch is `clips[indices[i]]`. A bucket's last batch
        is filled up with rows of length 0, which have no index.

    See Also:
        `pad_to_bucket` makes one batch, and `data.BucketedBatches` shuffles, shards and resumes.

    Example:
        >>> clips = [np.ones(n) for n in (90, 400, 100)]
        >>> for indices, batch in dsp.batches(clips, max_samples=400, buckets=[100, 400]):
        ...     print(indices, batch.data.shape, batch.lengths)
        [0 2] (4, 100) [ 90 100   0   0]
        [1] (1, 400) [400]
    """
    max_samples = checks.integer("max_samples", max_samples, 1, 2**36)
    return _batches(checked_clips(clips), max_samples, checked_buckets(buckets))


def _batches(
    clips: Sequence[np.ndarray], max_samples: int, buckets: Buckets
) -> Iterator[tuple[np.ndarray, Padded]]:
    for indices, rows, size in group_into_batches(
        clips, max_samples, buckets, [c.dtype for c in clips]
    ):
        chosen = [clips[i] for i in indices]
        yield indices, pack(chosen, rows, size, _common_dtype(chosen))


class Batch(NamedTuple):
    """Which clips run together, and the rows and the padded length that each shard has."""

    indices: np.ndarray
    rows: int
    size: int


def group_into_batches(
    clips: Sequence[np.ndarray],
    max_samples: int,
    buckets: Buckets,
    kinds: Sequence[Hashable] | None = None,
) -> Iterator[Batch]:
    """Batches of clips that agree in bucket, type and leading axes, and in their `kinds`."""
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, clip in enumerate(clips):
        shape = (*clip.shape[:-1], buckets(clip.shape[-1]))
        groups.setdefault((shape, _packed_dtype([clip]), kinds and kinds[index]), []).append(index)
    for (shape, *_), members in groups.items():
        yield from plan_batches(np.array(members), shape, max_samples)


def plan_batches(
    members: np.ndarray,
    shape: tuple[int, ...],
    max_samples: int,
    shards: int = 1,
    multiple: int = 1,
) -> list[Batch]:
    """Splits the indices of clips that are padded to one shape into batches."""
    rows = max(max_samples // max(math.prod(shape), 1) // multiple, 1) * multiple
    firsts = range(0, len(members), rows * shards)
    return [Batch(members[first : first + rows * shards], rows, shape[-1]) for first in firsts]


def checked_clips(clips: Sequence[Any], name: str = "clips") -> list[np.ndarray]:
    """The clips as NumPy arrays with a time axis."""
    if not isinstance(clips, Iterable):
        raise TypeError(f"{name} must be a list of arrays, got {type(clips).__name__}")
    return [checked_clip(clip, f"{name}[{i}]") for i, clip in enumerate(clips)]


def checked_clip(clip: Any, name: str) -> np.ndarray:
    """One clip as a NumPy array with a time axis."""
    array = as_array(name, clip)
    if is_traced(array):
        raise TypeError(
            f"{name} must be a concrete array, got a traced one; pad outside jit, grad and vmap, "
            "and pass the Padded in"
        )
    if array.ndim == 0:
        raise ValueError(f"{name} must have shape (..., samples), got ()")
    return np.asarray(array)


def pack(
    clips: Sequence[np.ndarray], rows: int, size: int, dtype: np.dtype | None = None
) -> Padded:
    """Copies checked clips into the first of `rows` rows of `size` samples."""
    shape = rows, *clips[0].shape[:-1], size
    data = aligned_empty(shape, _packed_dtype(clips) if dtype is None else dtype)
    data[...] = 0
    lengths = np.zeros(rows, np.int32)
    for row, clip in enumerate(clips):
        lengths[row] = clip.shape[-1]
        data[row, ..., : clip.shape[-1]] = clip
    return unchecked_padded(data, lengths)


def _packed_dtype(clips: Sequence[np.ndarray]) -> np.dtype:
    return np.result_type(*{working_dtype(clip.dtype) for clip in clips})


def _common_dtype(clips: Sequence[np.ndarray]) -> np.dtype:
    return np.result_type(*{clip.dtype.newbyteorder("=") for clip in clips})
