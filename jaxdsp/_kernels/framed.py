"""The framed transform: pad, frame, window, FFT, and optionally a power and a filter bank."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, get_args

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, cast, complex_dtype
from jaxdsp._core.extension import PadMode
from jaxdsp._core.framing import Framing, cut_frames
from jaxdsp._core.products import convolution, matmul
from jaxdsp._core.safe_math import raised_magnitude
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._kernels import fft
from jaxdsp._kernels.cuda import Cuda
from jaxdsp._kernels.cuda_fft import plan_fft
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table
from jaxdsp._kernels.library import NativeCall
from jaxdsp._kernels.pullback import jvp_of, with_fused_vjp

# The matrix of a DFT grows with the square of its length.
_LONGEST_DFT = 4096


@dataclasses.dataclass(frozen=True)
class Analysis:
    """What is done to each frame, in this order.

    Attributes:
        framing: Where the frames lie.
        power: The result is (|X|² + epsilon) ** (power / 2), or the complex spectrum X for None.
        remove_mean: Whether to subtract the frame's mean.
        energy: Whether to append a row with the frame's energy at this point.
        preemphasis: The share of the previous sample to subtract; the first sample is its own.
        extra_zeros: How many zeros follow the windowed frame in the transform.
        epsilon: See `power`.
    """

    framing: Framing
    power: float | None
    remove_mean: bool = False
    energy: bool = False
    preemphasis: float = 0.0
    extra_zeros: int = 0
    epsilon: float = 0.0

    @property
    def n_fft(self) -> int:
        """The transform's length."""
        return self.framing.size + self.extra_zeros

    @functools.cached_property
    def native_options(self) -> dict[str, float]:
        """What the native kernels take."""
        names = ("remove_mean", "energy", "preemphasis", "n_fft", "epsilon")
        options = {name: getattr(self, name) for name in names} | {"power": self.power or 0}
        return options | framing_options(self.framing)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FrameTransform:
    """An `Analysis`, which is static, and its arrays.

    Attributes:
        window: Shape `(framing.size,)`.
        filters: Shape `(bands, bins)`, applied after the power.
    """

    window: Array
    analysis: Analysis = jax.tree.static()
    filters: Array | None = None

    @property
    def framing(self) -> Framing:
        """Where the frames lie."""
        return self.analysis.framing

    @property
    def rows(self) -> int:
        """The number of bands, or else of bins."""
        return self.analysis.n_fft // 2 + 1 if self.filters is None else len(self.filters)

    def reframed(self, framing: Framing) -> "FrameTransform":
        """The same transform of other frames."""
        analysis = dataclasses.replace(self.analysis, framing=framing)
        return FrameTransform(self.window, analysis, self.filters)


def framed(x: Track, transform: FrameTransform) -> Track:
    """Transforms each frame of `(..., samples)`, which gives `(..., bins or bands, frames)`."""
    operands, params, counts = kernel_arguments(x, transform)
    (y,) = KERNEL(*operands, runtime=x.runtime, **params)
    return x.with_data(y, counts, zeroed=True)


def kernel_arguments(
    x: Track, transform: FrameTransform
) -> tuple[list[Array], dict[str, Any], Any]:
    """The kernel's operands and parameters, and each clip's number of frames."""
    counts = transform.framing.count(lengths := x.lengths)
    arrays = [cast(v, x.dtype) for v in (transform.window, transform.filters) if v is not None]
    operands = [x.data, x.per_row(lengths), x.per_row(counts), *arrays]
    return operands, {"analysis": transform.analysis, "whole": not x.is_padded}, counts


def framing_options(framing: Framing) -> dict[str, float]:
    """A framing as the native kernels take it."""
    mode = get_args(PadMode).index(framing.mode)
    return {"hop": framing.hop, "left": framing.left, "mode": mode}


def _results(x: Any, *others: Any, analysis: Analysis, whole: bool) -> Results:
    rows = others[3].shape[-2] if len(others) > 3 else analysis.n_fft // 2 + 1
    shape = rows + analysis.energy, analysis.framing.count(x.shape[-1])
    return [(shape, x.dtype if analysis.power else complex_dtype(x.dtype))]


def _twin(
    spectra_of: Callable[..., tuple[Array, Array | None]],
    x: Array,
    lengths: Array,
    counts: Array,
    window: Array,
    filters: Array | None = None,
    *,
    analysis: Analysis,
    whole: bool,
) -> list[Array]:
    def block(samples: Array, first: Any, count: int) -> Array:
        valid = None if whole else first + jnp.arange(count) < counts[..., None, None]
        y, energy = spectra_of(samples, valid, window, analysis, count)
        if analysis.power is not None:
            epsilon: Any = analysis.epsilon or None
            if epsilon and valid is not None:
                epsilon = valid * np.asarray(epsilon, x.dtype)
            y = raised_magnitude(y, analysis.power, epsilon)
        if filters is not None:
            y = matmul(filters, y)
        if energy is not None:
            y = jnp.concatenate([y, jnp.broadcast_to(energy, (*y.shape[:-2], 1, count))], axis=-2)
        return y

    return [analysis.framing.in_blocks(Track(x, None if whole else lengths), block)]


def _by_fft(
    samples: Array, valid: Array | None, window: Array, analysis: Analysis, count: int
) -> tuple[Array, Array | None]:
    """The spectra, `(..., bins, count)`, and each frame's energy if it is wanted."""
    frames = cut_frames(samples, analysis.framing.size, analysis.framing.hop, count)
    if valid is not None:
        frames = jnp.where(valid.swapaxes(-1, -2), frames, 0)
    if analysis.remove_mean:
        frames -= frames.mean(-1, keepdims=True)
    energy = (frames**2).sum(-1)[..., None, :] if analysis.energy else None
    if analysis.preemphasis:
        frames -= analysis.preemphasis * jnp.concatenate([frames[..., :1], frames[..., :-1]], -1)
    frames = resized(frames * window[..., None, :], analysis.n_fft)
    return fft.transform(frames, "rfft", analysis.n_fft).swapaxes(-1, -2), energy


def _by_convolution(
    samples: Array, valid: Array | None, window: Array, analysis: Analysis, count: int
) -> tuple[Array, Array | None]:
    """The windowed DFT as one strided convolution: a TPU has a matrix unit, and no fast FFT."""
    size, n = analysis.framing.size, analysis.n_fft
    edits_frames = analysis.remove_mean or analysis.energy or analysis.preemphasis
    if edits_frames or window.size != size or n > _LONGEST_DFT:
        return _by_fft(samples, valid, window, analysis, count)
    bins = n // 2 + 1
    turns = (jnp.arange(bins)[:, None] * jnp.arange(size) + n // 2) % n - n // 2
    angles = turns.astype(samples.dtype) * (-2 * np.pi / n)
    basis = jnp.concatenate([jnp.cos(angles), jnp.sin(angles)]) * window.reshape(size)
    y = convolution(samples.reshape(-1, 1, samples.shape[-1]), basis[:, None], analysis.framing.hop)
    y = y.reshape(*samples.shape[:-1], 2 * bins, count)
    y = y if valid is None else jnp.where(valid, y, 0)
    return jax.lax.complex(y[..., :bins, :], y[..., bins:, :]), None


def _native(*operands: Any, analysis: Analysis, **_: Any) -> NativeCall:
    return NativeCall("framed", {**analysis.native_options, "filters": len(operands) > 4})


def _native_adjoint(*arrays: Any, perturbed: tuple[int, ...], **params: Any) -> NativeCall | None:
    # Gradients of windows and filters are composed from the FFT kernel, at backward time.
    call = _native(*arrays[:-1], **params)._replace(name="framed_adjoint")
    return call if perturbed == (0,) else None


def cuda_call(
    _rows: int, x: Any, *others: Any, analysis: Analysis, floors: int = 0, **_: Any
) -> NativeCall | None:
    """The call of framed.cu, whose logarithm has this many `floors` or is left out."""
    if (fft_plan := plan_fft(analysis.n_fft, x.dtype)) is None:
        return None
    call, frames = _native(x, *others, analysis=analysis), analysis.framing.count(x.shape[-1])
    options = {"lanes": fft_plan.lanes, "radices": fft_plan.radices, "floors": floors}
    extents = others[3].shape[-2] if call.options["filters"] else 0, 2
    peaks = (math.ceil(frames / fft_plan.lanes) if floors == 2 else 0,)
    scratch = [(extents, np.int32), (peaks, x.dtype)]
    return NativeCall("framed", call.options | options, fft_plan.tables, scratch=scratch)


def _cuda_adjoint(
    rows: int, *arrays: Any, perturbed: tuple[int, ...], analysis: Analysis, **_: Any
) -> NativeCall | None:
    *operands, cotangent = arrays
    if perturbed != (0,) or (call := cuda_call(rows, *operands, analysis=analysis)) is None:
        return None
    size, lanes = analysis.framing.size, int(call.options["lanes"])
    step = min(analysis.framing.hop, size)
    # Runs at least a frame apart take at most twice the signal's memory.
    run_frames = lanes * math.ceil(size / step / lanes)
    runs = math.ceil(cotangent.shape[-1] / run_frames), (run_frames - 1) * step + size
    extents = analysis.n_fft // 2 + 1 if call.options["filters"] else 0, 2
    scratch = [(extents, np.int32), (runs, operands[0].dtype)]
    options = call.options | {"run_frames": run_frames}
    return NativeCall("framed_adjoint", options, call.tables, scratch=scratch)


_portable = functools.partial(_twin, _by_fft)
_TABLE: Table = {
    "portable": _portable,
    "cpu": Native(_native),
    "cuda": Cuda(cuda_call),
    "tpu": functools.partial(_twin, _by_convolution),
}
KERNEL = Kernel("framed", (1, 0, 0, 1, 2), _results, _TABLE)
_ADJOINTS = {"cpu": Native(_native_adjoint), "cuda": Cuda(_cuda_adjoint)}
KERNEL.def_tangents(with_fused_vjp(KERNEL, jvp_of(_portable), _ADJOINTS))
