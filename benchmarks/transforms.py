"""The bare FFT."""

import functools
import importlib.util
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
    *((3000, 401), (3000, 441), (64, 16000), (16, 44100)),
)


def planned_rfft(shape: tuple[int, ...], workers: int) -> Any:
    """A measured FFTW plan, with its own input and output arrays."""
    x = pyfftw.empty_aligned(shape, "float32")
    y = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1), "complex64")
    return pyfftw.FFTW(x, y, threads=workers, planning_timelimit=3)


def _row(shape: tuple[int, int], target: float = 0) -> Row:
    """FFTW is planned beforehand and allocates nothing, which is the best case for it."""
    x, workers = noise(*shape), {1, threads()}
    plans = [planned_rfft(shape, count) for count in workers]
    for plan in plans:
        plan.input_array[...] = x
    mkl = importlib.util.find_spec("mkl_fft") and importlib.import_module("mkl_fft")
    return compare(
        "`fft.rfft`, {} x {}".format(*shape),
        jitted(dsp.fft.rfft, x),
        Peer("`jnp.fft`", jitted(jnp.fft.rfft, x), 0.95),
        Peer("scipy", [functools.partial(scipy.fft.rfft, x, workers=count) for count in workers]),
        Peer("pyFFTW", plans, target),
        Peer("mkl_fft", functools.partial(mkl.rfft, x)) if mkl else None,
        torch_peer("torch", lambda torch, _: lambda x: torch.fft.rfft(x.view(shape)), x.ravel()),
    )


def long_rfft() -> Iterator[Row]:
    """One transform, which has to be split to fill the lanes and the threads."""
    yield _row((1, 480000), 1)


def rfft() -> Iterator[Row]:
    """Batches, and single frames."""
    return map(_row, _SHAPES)
