"""Checks that contenders agree, then times them warm and interleaved."""

import dataclasses
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

_ROUNDS = 7
_SECONDS_PER_TURN = 0.08


class Row(NamedTuple):
    """One line of the report. `ratio` is the peer's cost over ours."""

    work: str
    ours: str
    peer: str
    theirs: str
    ratio: float
    target: float


@dataclasses.dataclass
class Peer:
    """A rival way to do the work, and the speed-up over it that we aim for."""

    name: str
    run: Callable[[], Any]
    target: float
    tolerance: float = 1e-4  # On the error's norm, relative to the result's.


def noise(*shape: int, seed: int = 0) -> np.ndarray:
    """White float32 noise."""
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def seconds(run: Callable[[], Any]) -> float:
    """Times one call, until its result is ready."""
    start = time.perf_counter()
    jax.block_until_ready(run())
    return time.perf_counter() - start


def check_agreement(work: str, ours: Any, peer: Peer) -> None:
    """Raises unless the peer computes what we do."""
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(peer.run()), strict=True):
        a, b = np.asarray(a), np.asarray(b)
        error = np.linalg.norm(a - b) / np.linalg.norm(b) if a.shape == b.shape else np.inf
        if not error <= peer.tolerance:
            raise AssertionError(f"{work}: {peer.name} differs by {error:.1e} ({b.shape})")


def compare(work: str, ours: Callable[[], Any], *peers: Peer) -> Iterator[Row]:
    """Gives each contender a short turn in every round, and reports medians."""
    for peer in peers:
        check_agreement(work, ours(), peer)
    runs = [ours, *(peer.run for peer in peers)]
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(_ROUNDS):
        for run, taken in zip(runs, times, strict=True):
            # BLAS threads spin for a while after use, which would tax whoever comes next.
            time.sleep(0.12)
            seconds(run)
            end = time.perf_counter() + _SECONDS_PER_TURN
            taken.append(seconds(run))
            while time.perf_counter() < end:
                taken.append(seconds(run))
    mine, *others = (float(np.median(taken)) for taken in times)
    for peer, theirs in zip(peers, others, strict=True):
        yield timed_row(work, mine, peer.name, theirs, peer.target)


def timed_row(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    """A row from two times in seconds."""
    return Row(work, _duration(ours), peer, _duration(theirs), theirs / ours, target)


def sized_row(work: str, ours: int, peer: str, theirs: int, target: float) -> Row:
    """A row from two sizes in bytes."""
    return Row(work, f"{ours / 1e6:.1f} MB", peer, f"{theirs / 1e6:.1f} MB", theirs / ours, target)


def _duration(value: float) -> str:
    return f"{value:.1f} s" if value >= 1 else f"{value * 1e3:.3g} ms"
