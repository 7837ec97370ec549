"""The ways to run a peer on a batch. The harness tries each, and times the quickest."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import scipy.fft

from benchmarks.harness import Clips, Way, jitted, threads


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads())


def clip_by_clip(fn: Callable[[Any], Any], clips: Iterable[Any]) -> list[Way]:
    """One clip after another, which stays in the cache; and a clip on each thread."""
    clips = list(clips)
    ways: list[Way] = [lambda: Clips(map(fn, clips))]
    return ways + [lambda: Clips(_pool().map(fn, clips))] * (threads() > 1 and len(clips) > 1)


def with_fft_threads(way: Way) -> Way:
    """scipy's FFT, which librosa uses too, has one thread unless it is told otherwise."""

    def run() -> Any:
        with scipy.fft.set_workers(threads()):
            return way()

    return run


def on_batch(fn: Callable[[Any], Any], x: Any) -> list[Way]:
    """For a function that takes the batch whole, or any one clip."""
    return [with_fft_threads(lambda: fn(x)), *clip_by_clip(fn, x)]


def in_jax(fn: Callable[..., Any], *batches: Any) -> list[Way]:
    """A JAX function of batches: whole, under `lax.map`, and called for each clip."""

    def one(clips: tuple[Any, ...]) -> Any:
        return jax.tree.map(lambda y: y[0], fn(*(x[None] for x in clips)))

    whole, each = jitted(fn, *batches), jax.jit(one)
    if len(batches[0]) == 1:
        return [whole]
    clips = jax.device_put(list(zip(*batches, strict=True)))
    return [
        whole,
        jitted(lambda *batches: jax.lax.map(one, batches), *batches),
        *clip_by_clip(lambda clip: jax.block_until_ready(each(clip)), clips),
    ]
