"""Runs a function on clips of any length, compiling once for each bucket."""

import collections
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import jax
import numpy as np
from numpy.typing import DTypeLike

from jaxdsp._bucketing.batching import batches, checked_clip, checked_clips, pack
from jaxdsp._bucketing.buckets import Buckets, checked_buckets
from jaxdsp._core import checks
from jaxdsp._core.compilation import Compiled
from jaxdsp._core.fork import check_not_forked
from jaxdsp._core.padded import Padded, unchecked

# Calls that may be under way while the next is padded and the last is cropped.
_IN_FLIGHT = 3


class Bucketed:
    """The function that `bucketed` returns."""

    def __init__(self, fn: Callable[..., Any], buckets: Buckets, max_samples: int | None) -> None:
        functools.update_wrapper(self, fn, updated=())
        self._buckets, self._max_samples = buckets, max_samples
        self._on_clip = Compiled(fn)
        self._on_batch = Compiled(
            lambda batch, *args, **kwargs: jax.vmap(lambda x: fn(x, *args, **kwargs))(batch)
        )

    def __call__(self, clips: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Runs on one clip, or on each of a list or tuple of clips."""
        if not isinstance(clips, list | tuple):
            return self([checked_clip(clips, "clip")], *args, **kwargs)[0]
        check_not_forked()
        results: list[Any] = [None] * len(clips)
        for rows, result in _read_behind(self._launch(checked_clips(clips), args, kwargs)):
            for row, index in rows.items():
                results[index] = _cropped(result, row)
        return results

    def warmup(
        self,
        lengths: int | Iterable[int],
        /,
        *args: Any,
        shape: tuple[int, ...] = (),
        dtype: DTypeLike = np.float32,
        **kwargs: Any,
    ) -> None:
        """Compiles ahead of use, by running on silence.

        Args:
            lengths: The clip lengths to expect, such as `range(16000, 480001)`, or one number for
                every length up to it.
            *args: Further arguments, as in a real call.
            shape: The clips' axes before time, such as `(2,)` for stereo.
            dtype: The clips' type.
            **kwargs: Further arguments, as in a real call.
        """
        if not isinstance(lengths, Iterable):
            lengths = range(checks.integer("lengths", lengths, 0) + 1)
        if isinstance(lengths, range) and lengths.step == 1 and lengths:
            sizes = [self._buckets(lengths[0])]
            while sizes[-1] < lengths[-1]:
                sizes.append(self._buckets(sizes[-1] + 1))
        else:
            sizes = sorted(set(map(self._buckets, lengths)))
        for size in sizes:
            self(np.zeros((*shape, size), dtype), *args, **kwargs)

    def _launch(
        self, clips: list[np.ndarray], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Iterator[tuple[dict[Any, int], Any]]:
        """Yields which clip each row of a result belongs to, and the result."""
        if self._max_samples is None:
            for index, clip in enumerate(clips):
                one = pack([clip], 1, self._buckets(clip.shape[-1]))
                yield (
                    {...: index},
                    self._on_clip(unchecked(one.data[0], one.lengths[0]), *args, **kwargs),
                )
        else:
            for indices, batch in batches(
                clips, max_samples=self._max_samples, buckets=self._buckets
            ):
                yield dict(enumerate(indices)), self._on_batch(batch, *args, **kwargs)


def _read_behind(launches: Iterator[Any]) -> Iterator[Any]:
    pending: collections.deque[Any] = collections.deque()
    for launch in launches:
        pending.append(launch)
        if len(pending) == _IN_FLIGHT:
            yield pending.popleft()
    yield from pending


def _cropped(result: Any, row: Any) -> Any:
    def crop(leaf: Any) -> Any:
        if not isinstance(leaf, Padded):
            return np.array(np.asarray(leaf)[row])
        padded = unchecked(np.asarray(leaf.data)[row], np.asarray(leaf.lengths)[row])
        return padded.unpad() if padded.lengths.ndim else padded.unpad()[0]

    return jax.tree.map(crop, result, is_leaf=lambda node: isinstance(node, Padded))


def bucketed(
    fn: Callable[..., Any],
    buckets: Buckets | Iterable[int] | None = None,
    *,
    max_samples: int | None = None,
) -> Bucketed:
    """Makes `fn` take clips of any length, with one compilation for each bucket.

    Clips are padded, and results cropped, on the host. `fn` is jitted and always sees one clip, as
    a `Padded` with a scalar length, so no result depends on the other clips in a call and their
    number never causes a compilation.

    Args:
        fn: Takes a `Padded` and any further arrays, and returns a pytree of `Padded` and arrays.
        buckets: The lengths to pad to; by default `Buckets.geometric()`.
        max_samples: If given, clips run under `vmap` in `batches` of this many values, which suits
            an accelerator. By default they run one at a time, which suits the CPU.

    Returns:
        `f(clip, *args)`, which gives `fn`'s result as NumPy arrays with every `Padded` cropped. For
        a list of clips it gives a list. `f.warmup(lengths, *args)` compiles ahead of use.

    Example:
        >>> features = dsp.bucketed(dsp.presets.whisper)([np.zeros(16000), np.zeros(17000)])
        >>> [f.shape for f in features]
        [(80, 100), (80, 106)]
    """
    if not callable(fn):
        raise TypeError(f"fn must be callable, got {fn!r}")
    if max_samples is not None:
        max_samples = checks.integer("max_samples", max_samples, 1, 2**36)
    return Bucketed(fn, checked_buckets(buckets), max_samples)
