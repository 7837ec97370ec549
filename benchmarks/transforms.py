"""The bare FFT."""

import functools
import statistics
from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import pyfftw
import scipy.fft

import jaxdsp as dsp
from benchmarks.harness import Peer, Row, compare, jitted, noise, threads
from benchmarks.torch_peers import torch_peer

_SHAPES = (
    *((1, 400), (1, 512), (3000, 400), (3000, 512), (4096, 512)),
    *((3000, 401), (3000, 441), (64, 16000), (16, 44100), (1, 480000)),
)


def _threads(shape: tuple[int, ...]) -> int:
    return threads() if shape[0] * shape[-1] > 4096 else 1


def planned_rfft(shape: tuple[int, ...]) -> Any:
    """A measured FFTW plan, with its own input and output arrays."""
    x = pyfftw.empty_aligned(shape, "float32")
    y = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1), "complex64")
    return pyfftw.FFTW(x, y, threads=_threads(shape), planning_timelimit=3)


def rfft() -> Iterator[Row]:
    """FFTW is planned beforehand and allocates nothing, which is the best case for it."""
    ratios = []
    for shape in _SHAPES:
        x, plan = noise(*shape), planned_rfft(shape)
        plan.input_array[...] = x
        row = compare(
            "`fft.rfft`, {} x {}".format(*shape),
            x,
            jitted(dsp.fft.rfft, x),
            Peer("`jnp.fft`", jitted(jnp.fft.rfft, x), 0.95),
            Peer("scipy", functools.partial(scipy.fft.rfft, x, workers=_threads(shape))),
            Peer("pyFFTW", plan),
            torch_peer("torch", lambda torch, _: torch.fft.rfft, x),
        )
        ratios.append(row.rivals[0][1])
        yield row
    yield Row("`fft.rfft`, geometric mean", [("`jnp.fft`", statistics.geometric_mean(ratios), 1.2)])


BENCHMARKS = [rfft]
