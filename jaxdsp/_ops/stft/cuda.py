"""How the CUDA kernels are called."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from jaxdsp._core.dtypes import complex_dtype
from jaxdsp._ops.stft import cpu
from jaxdsp._ops.stft.transform import Analysis
from jaxdsp._runtime import NativeCall

_LONGEST = 4096
_RADICES = (8, 4, 2, 7, 5, 3)
_MOST_LANES = 32
# With more than this for its frames, too few blocks would fit a multiprocessor.
_SHARED_BYTES = 40 * 2**10


class FftPlan(NamedTuple):
    """The options and tables of xla_ffi/cuda/fft.h, for transforms of one length.

    Attributes:
        lanes: How many frames a block transforms at once.
        radices: Each stage's radix as a decimal digit, with the first stage in the units.
        tables: The roots of unity, and the place at which the stages leave each bin.
    """

    lanes: int
    radices: int
    tables: tuple[np.ndarray, np.ndarray]


@functools.lru_cache(maxsize=32)
def plan_fft(n: int, dtype: np.dtype) -> FftPlan | None:
    """The plan for `n` real samples, or None if there is no kernel for that length."""
    points = rest = n if n % 2 else n // 2
    radices = []
    for radix in _RADICES:
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    if rest > 1 or n > _LONGEST:
        return None
    roots = np.exp(-2j * np.pi * np.arange(n) / n).astype(complex_dtype(dtype))
    # A bin's place has its digits in reverse. An even length has one more bin than points.
    places = np.append(np.arange(points).reshape(radices).T, points)[: n // 2 + 1]
    fitting = max(_SHARED_BYTES // (points * roots.itemsize), 1)
    lanes = min(2 ** (fitting.bit_length() - 1), _MOST_LANES)
    digits = sum(radix * 10**i for i, radix in enumerate(radices))
    return FftPlan(lanes, digits, (roots, places.astype(np.int32)))


def plan(
    _rows: int, x: Any, *others: Any, analysis: Analysis, floors: int = 0, **_: Any
) -> NativeCall | None:
    """The call of `stft`, with a logarithm that has this many `floors`, or with none for 0."""
    if (fft_plan := plan_fft(analysis.n_fft, x.dtype)) is None:
        return None
    call, frames = cpu.plan(x, *others, analysis=analysis), analysis.framing.count(x.shape[-1])
    options = {"lanes": fft_plan.lanes, "radices": fft_plan.radices, "floors": floors}
    extents = others[3].shape[-2] if call.options["filters"] else 0, 2
    peaks = (math.ceil(frames / fft_plan.lanes) if floors == 2 else 0,)
    scratch = [(extents, np.int32), (peaks, x.dtype)]
    return NativeCall("stft", call.options | options, fft_plan.tables, scratch=scratch)


def plan_adjoint(
    rows: int, *arrays: Any, perturbed: tuple[int, ...], analysis: Analysis, **_: Any
) -> NativeCall | None:
    """The call of `stft_adjoint`, or None if a window or a filter needs a gradient too."""
    *operands, cotangent = arrays
    if perturbed != (0,) or (call := plan(rows, *operands, analysis=analysis)) is None:
        return None
    size, lanes = analysis.framing.size, int(call.options["lanes"])
    step = min(analysis.framing.hop, size)
    # Runs at least a frame apart take at most twice the signal's memory.
    run_frames = lanes * math.ceil(size / step / lanes)
    runs = math.ceil(cotangent.shape[-1] / run_frames), (run_frames - 1) * step + size
    extents = analysis.n_fft // 2 + 1 if call.options["filters"] else 0, 2
    scratch = [(extents, np.int32), (runs, operands[0].dtype)]
    options = call.options | {"run_frames": run_frames}
    return NativeCall("stft_adjoint", options, call.tables, scratch=scratch)
