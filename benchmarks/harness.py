"""Checks that contenders agree, then times them warm and interleaved."""

import dataclasses
import functools
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxdsp as dsp

_ROUNDS = 7
_SECONDS_PER_TURN = 0.04
# A contender that takes longer than this gets three turns, of one call each.
_SLOW = 0.3


Way = Callable[[], Any]


class Clips(list[Any]):
    """A result for each clip. They are stacked to be checked, but not while they are timed."""


@dataclasses.dataclass
class Peer:
    """A rival, one or more ways to run it, and the speed-up over it that we aim for."""

    name: str
    ways: Way | list[Way]
    target: float = 0
    tolerance: float = 1e-4  # On the error's norm, relative to the result's.
    same: Callable[[np.ndarray], np.ndarray] = np.asarray  # Picks what is compared, from both.


@dataclasses.dataclass
class Row:
    """One piece of work. Each rival is a name, its cost over ours, and the target for that."""

    work: str
    rivals: list[tuple[str, float, float]]
    warm: float | None = None
    first: float | None = None
    memory: int | None = None


@functools.cache
def threads() -> int:
    """How many the native kernels use, and so how many a peer may."""
    return int(dsp.build_info()["threads"] or 1)


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    """White float32 noise."""
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def jitted(fn: Callable[..., Any], *arrays: Any) -> Callable[[], Any]:
    """A compiled call on arrays that are already on the device."""
    run, on_device = jax.jit(fn), jax.device_put(arrays)
    return lambda: run(*on_device)


def seconds(run: Callable[[], Any]) -> float:
    """Times one call, until its result is ready."""
    start = time.perf_counter()
    result = run()
    result.block_until_ready() if isinstance(result, jax.Array) else jax.block_until_ready(result)
    return time.perf_counter() - start


def quickest(peer: Peer) -> Way:
    """Tries the peer's ways, warm, and keeps the best."""
    if isinstance(peer.ways, list):
        times = medians(peer.ways, rounds=3, warm=True) if len(peer.ways) > 1 else [0.0]
        peer.ways = peer.ways[np.argmin(times)]
    return peer.ways


def check_agreement(work: str, ours: Any, peer: Peer) -> None:
    """Raises unless the peer computes what we do."""
    theirs = quickest(peer)()
    if peer.tolerance == np.inf:
        return
    if isinstance(theirs, Clips):
        theirs = jax.tree.map(lambda *clips: np.stack(clips), *theirs)
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        a, b = peer.same(np.asarray(a)), peer.same(np.asarray(b))
        error = np.linalg.norm(a - b) / np.linalg.norm(b) if a.shape == b.shape else np.inf
        if not error <= peer.tolerance:
            raise AssertionError(f"{work}: {peer.name} differs by {error:.1e} ({b.shape})")


def compare(work: str, ours: Way, *peers: Peer | None, compiled: bool = True) -> Row:
    """Measures `ours` against the peers that are installed."""
    present = [peer for peer in peers if peer]
    jax.clear_caches()
    first = seconds(ours)
    for peer in present:
        check_agreement(work, ours(), peer)
    mine, *others = medians([ours, *map(quickest, present)])
    rivals = [(p.name, theirs / mine, p.target) for p, theirs in zip(present, others, strict=True)]
    return Row(work, rivals, mine, first, _memory(ours, compiled))


def medians(runs: list[Way], rounds: int = _ROUNDS, warm: bool = False) -> list[float]:
    """Each one's warm time. With `warm`, a first call that may compile is left out."""
    for run in runs if warm else ():
        seconds(run)
    times: list[list[float]] = [[] for _ in runs]
    for number in range(rounds):
        for run, taken in zip(runs, times, strict=True):
            if number > (0 if warm else 2) and taken[0] > _SLOW:
                continue
            wait_for_quiet()
            if (warming := seconds(run)) > _SLOW:
                taken.append(warming)
                continue
            end = time.perf_counter() + _SECONDS_PER_TURN
            taken.append(seconds(run))
            while time.perf_counter() < end:
                taken.append(seconds(run))
    return [float(np.median(taken)) for taken in times]


def wait_for_quiet() -> None:
    """BLAS and OpenMP threads spin for a while after use, which would tax whoever comes next."""
    for _ in range(30):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def _memory(run: Callable[[], Any], compiled: bool) -> int:
    """Bytes of temporaries and output: by XLA's account, or else by NumPy's."""
    tracemalloc.start()
    result, peak = run(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if not (compiled and isinstance(jax.tree.leaves(result)[0], jax.Array)):
        return peak
    program = jax.make_jaxpr(run)()
    # The inputs become arguments again, so that XLA cannot fold them.
    reopened = jax.jit(lambda inputs: jax.core.eval_jaxpr(program.jaxpr, inputs))
    account: Any = reopened.lower(program.consts).compile().memory_analysis()
    return account.temp_size_in_bytes + account.output_size_in_bytes
