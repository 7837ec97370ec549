"""Holds the kernels on JAX's default device against float64 on the CPU, and times them."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import click
import jax
import numpy as np

from jaxdsp._cli.check_work import Work, all_work
from jaxdsp._core.interrupts import stop_if_interrupted
from jaxdsp._runtime import library
from jaxdsp._runtime.compilation import has_nvidia_gpu

_ROWS_ON_CPU, _ROWS_ON_ACCELERATOR = 4, 32
_SECONDS_PER_TIMING, _SLOW_SECONDS, _MOST_CALLS = 0.2, 1.0, 50
_COLUMNS = (
    *("work", "shape", "limit, dB", "kernel, dB", "portable, dB"),
    *("kernel, ms", "portable, ms", "plain JAX, ms", "verdict"),
)


def check_kernels() -> bool:
    """Prints a table in Markdown, row by row, and returns whether every value was right."""
    device = jax.devices()[0]
    backend = _kernels_for(device)
    kernels = f"CUDA {library.cuda_version() or 'missing'}" if backend == "cuda" else backend
    click.echo(f"{device.device_kind}; JAX {jax.__version__}; kernels: {kernels or 'none'}\n")
    click.echo(f"| {' | '.join(_COLUMNS)} |\n|---|---|{'--:|' * 6}---|")
    verdicts = []
    for work in all_work(_ROWS_ON_CPU if device.platform == "cpu" else _ROWS_ON_ACCELERATOR):
        cells, verdict = _measure(work, backend)
        shape = " x ".join(map(str, work.arrays[-1].shape))
        click.echo(f"| {' | '.join([work.name, shape, *cells, verdict])} |")
        verdicts.append(verdict)
        stop_if_interrupted()
    return set(verdicts) == {"right"}


def _kernels_for(device: Any) -> str | None:
    """The value of JAXDSP_BACKEND that gives a device its kernels, if it has any."""
    if device.platform == "cpu":
        return "native"
    return "cuda" if has_nvidia_gpu() else None


@contextlib.contextmanager
def _on_backend(backend: str) -> Iterator[None]:
    before = os.environ.get("JAXDSP_BACKEND", "")
    os.environ["JAXDSP_BACKEND"] = backend
    try:
        yield
    finally:
        os.environ["JAXDSP_BACKEND"] = before


def _measure(work: Work, backend: str | None) -> tuple[list[str], str]:
    """The cells of a row's figures, and its verdict."""
    ends = sorted({0, len(work.arrays[0]) - 1})
    with jax.enable_x64(), jax.default_device(jax.devices("cpu")[0]):
        expected = np.asarray(jax.jit(work.plain)(*(x[ends].astype(float) for x in work.arrays)))
    arrays, verdict = jax.device_put(work.arrays), "right"
    plain = jax.jit(work.plain).lower(*arrays).compile()
    errors, times = ["-", "-"], ["-", "-", _milliseconds(plain, arrays)]
    for column, path in enumerate((backend, "portable")):
        if path is None:
            continue
        with _on_backend(path):
            program = jax.jit(lambda *x: work.ours(*x)).lower(*arrays).compile()
        result = np.asarray(program(*arrays))
        with np.errstate(all="ignore"):
            error = 20 * np.log10(
                np.linalg.norm(result[ends] - expected) / np.linalg.norm(expected)
            )
        errors[column], times[column] = f"{error:.0f}", _milliseconds(program, arrays)
        if not (error <= work.limit and np.isfinite(result).all()):
            verdict = "WRONG"
        elif path != "portable" and not np.array_equal(result, program(*arrays)):
            verdict = "NOT REPEATABLE"
    return [f"{work.limit:.0f}", *errors, *times], verdict


def _milliseconds(fn: Callable[..., Any], arrays: Any) -> str:
    """The mean of warm calls that are queued together, so that waiting for them counts once."""

    def mean_seconds(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = fn(*arrays)
        result.block_until_ready()
        return (time.perf_counter() - start) / calls

    # A loop over samples takes seconds on a card, and then one call will do.
    if (seconds := mean_seconds(1)) < _SLOW_SECONDS:
        calls = int(_SECONDS_PER_TIMING / mean_seconds(1))
        seconds = mean_seconds(min(max(calls, 1), _MOST_CALLS))
    return np.format_float_positional(1000 * seconds, 3, fractional=False, trim="-")
