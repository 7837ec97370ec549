"""A cascade as the kernel runs it: in a safe order, at safe levels, in state-space form."""

import functools
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.boundary import program
from jaxdsp._core.dtypes import Array, ArrayLike, is_traced, matched, namespace, real_dtype
from jaxdsp._core.track import Track
from jaxdsp._design.sections import Sections, as_cascade, checked_rows
from jaxdsp._kernels.cascade import Concrete, Systems, cascade
from jaxdsp._kernels.realise import matrices, to_analog, traced_matrices

# scipy puts a design's whole gain in its first section. Below this it risks underflow in float32.
_TINY_GAIN = 1e-12


class Realisation(NamedTuple):
    """The kernel's coefficients. Section i's state is `gains[i]` times the unscaled cascade's."""

    # The fields of `Systems`, since a nested tuple would slow every short call.
    rounded: Array
    remainders: Array
    concrete: Concrete | None
    gains: Array | None

    @property
    def systems(self) -> Systems:
        """What the kernel takes."""
        return Systems(self.rounded, self.remainders, self.concrete)

    @property
    def batch(self) -> tuple[int, ...]:
        """The leading axes."""
        return self.rounded.shape[:-3]

    @property
    def sections(self) -> int:
        """The number of sections."""
        return self.rounded.shape[-3]

    def rest(self) -> Array:
        """The zero state."""
        return np.zeros((self.sections, 2), self.rounded.dtype)

    def steady_state(self) -> Array:
        """The state that an input of ones leaves unchanged: s = (I - A)^-1 B u in each section."""
        if namespace(self.rounded) is np and self.rounded.ndim == 3:
            return _remembered_state(
                self.rounded.tobytes(), self.remainders.tobytes(), self.rounded.dtype
            )
        return _steady_state(self.rounded, self.remainders)

    def from_scipy(self, z: Array) -> Array:
        """Converts scipy's state, arranged as `(..., sections, 2)`."""
        pivots = self.rounded[..., 1, 1]
        s = namespace(self, z).stack([z[..., 0], z[..., 1] + pivots * z[..., 0]], axis=-1)
        return matched(s if self.gains is None else s * self.gains[..., None], pivots.dtype)

    def to_scipy(self, s: Array) -> Array:
        """The inverse of `from_scipy`."""
        pivots = self.rounded[..., 1, 1]
        z = namespace(self, s).stack([s[..., 0], s[..., 1] - pivots * s[..., 0]], axis=-1)
        return z if self.gains is None else z / self.gains[..., None]


def filtered(x: Track, filter_: Realisation) -> Track:
    """Runs the cascade kernel from rest."""
    return cascade(x, filter_.rest(), filter_.systems)[0]


def filtered_from(x: Track, filter_: Realisation, z: Array) -> tuple[Track, Array]:
    """Runs it with scipy's states, arranged as `(..., sections, 2)`."""
    y, final = cascade(x, filter_.from_scipy(z), filter_.systems)
    # The round trip through the kernel's form would round a state that nothing has touched.
    empty = (x.row_lengths == 0)[..., None, None]
    return y, x.xp.where(empty, z, filter_.to_scipy(final))


def _steady_state(m: Array, remainders: Array) -> Array:
    xp, p = namespace(m), (1 - m[..., 0, 0]) - remainders[..., 0, 0]
    q, r, t = m[..., 0, 1], m[..., 1, 0], 1 - m[..., 1, 1]
    s = xp.stack([t * m[..., 0, 2] + q * m[..., 1, 2], r * m[..., 0, 2] + p * m[..., 1, 2]], -1)
    s /= (p * t - q * r)[..., None]
    gains = (m[..., 2, :2] * s).sum(-1) + m[..., 2, 2]
    levels = xp.cumprod(xp.concatenate([xp.ones_like(gains[..., :1]), gains[..., :-1]], -1), -1)
    return s * levels[..., None]


@functools.lru_cache(maxsize=64)
def _remembered_state(rounded: bytes, remainders: bytes, dtype: np.dtype) -> Array:
    return _steady_state(
        *(np.frombuffer(v, dtype).reshape(-1, 3, 3) for v in (rounded, remainders))
    )


def realised(
    sos: Sections | ArrayLike, x: Track, name: str = "sos", *, in_order: bool = False
) -> Realisation:
    """Checks sections, and converts them in double precision for filtering `x`.

    They are reordered, unless `in_order` says that a caller's states are tied to their order.
    """
    digital, dtype = not isinstance(sos, Sections), real_dtype(x.dtype)
    rows = sos.analog if isinstance(sos, Sections) else sos
    if type(rows) is not np.ndarray or rows.ndim != 2 or rows.dtype.kind != "f":
        rows = checked_rows("sos", rows)
        checks.broadcast(**{name: rows.shape[:-2]}, x=x.data.shape[:-1])
        if is_traced(rows):
            return _traced(rows, digital=digital, dtype=dtype, in_order=in_order)
    if rows.ndim > 2 or rows.size >= 1024:
        return _concrete(as_cascade(sos).analog, dtype, in_order, False)
    static = _is_being_compiled(x.data)
    return _remembered(rows.tobytes(), rows.shape, rows.dtype, digital, dtype, in_order, static)


def _is_being_compiled(x: Array) -> bool:
    """Only under the caller's `jit` may a filter be static: a plain call must not recompile."""
    tracer = jax.core.Tracer
    return isinstance(x, tracer) and isinstance(jax.lax.neg(np.int32(0)), tracer)


@functools.lru_cache(maxsize=256)
def _remembered(
    raw: bytes, shape: tuple[int, ...], given: np.dtype, digital: bool, *options: Any
) -> Realisation:
    """One concrete cascade is cached, as converting it costs more than a short call."""
    rows = np.frombuffer(raw, given).reshape(shape)
    return _concrete(as_cascade(rows if digital else Sections(rows)).analog, *options)


@program
def _traced(rows: Array, *, digital: bool, dtype: np.dtype, in_order: bool) -> Realisation:
    if not in_order:
        rows = _reordered(rows, to_analog(rows) if digital else rows)
    rounded, remainders = traced_matrices(rows, digital, dtype)
    return Realisation(rounded, remainders, None, None)


def _concrete(analog: Array, dtype: np.dtype, in_order: bool, static: bool) -> Realisation:
    analog, gains = analog if in_order else _reordered(analog, analog), None
    sizes = np.abs(analog[..., :3]).max(-1) / np.abs(analog[..., 3:]).max(-1)
    if analog.shape[-2] > 1 and (sizes < _TINY_GAIN).any():
        gains = _levelling_gains(analog)
        steps = gains / np.concatenate([np.ones_like(gains[..., :1]), gains[..., :-1]], axis=-1)
        analog = np.concatenate([analog[..., :3] * steps[..., None], analog[..., 3:]], axis=-1)
        # A gain past the type's range belongs to a state that scipy's form could only hold as zero.
        gains = np.minimum(gains, np.finfo(dtype).max).astype(dtype)
    exact = matrices(analog)
    rounded, concrete = exact.astype(dtype), Concrete(exact.tobytes()) if static else None
    return Realisation(rounded, (exact - rounded).astype(dtype), concrete, gains)


def _reordered(rows: Array, analog: Array) -> Array:
    """Orders sections so that the first few, however many, are like the whole at a lower order.

    scipy's order can put all the low poles of a wide band-stop together. The signal between the
    halves is then larger than the result by more digits than float64 has. Here the lowest poles go
    with the highest, and such pairs are drawn evenly from the whole range.
    """
    xp, count = namespace(rows), rows.shape[-2]
    if count <= 2:
        return rows
    pairs = sorted(range((count + 1) // 2), key=lambda rank: f"{rank:032b}"[::-1])
    ranks = np.array(list(dict.fromkeys(r for low in pairs for r in (low, count - 1 - low))))
    # Ranked by counting, because a sort and a gather take long to compile.
    frequency = abs(analog[..., 5]) / (abs(analog[..., 3]) + np.finfo(analog.dtype).tiny ** 0.5)
    own, other = frequency[..., :, None], frequency[..., None, :]
    rank = xp.where(np.tri(count, k=-1, dtype=bool), other <= own, other < own).sum(-1)
    chosen = rank[..., None, :] == ranks[:, None]
    return xp.where(chosen[..., None], rows[..., None, :, :], 0).sum(-2)


def _levelling_gains(analog: Array) -> np.ndarray:
    """Powers of two that bring the signal after each section to the level of the last one."""
    n2, n1, n0, d2, d1, d0 = np.moveaxis(np.asarray(analog), -1, 0)[..., None]
    with np.errstate(all="ignore"):
        # The response is probed at each section's resonance, and far to both sides.
        resonances = np.sqrt(np.abs(d0 / d2)).swapaxes(-1, -2)
        s = 1j * np.concatenate([resonances, resonances / 16, resonances * 16], axis=-1)
        levels = np.log2(np.abs(((n2 * s + n1) * s + n0) / ((d2 * s + d1) * s + d0))).cumsum(-2)
        peaks = levels.max(-1, where=np.isfinite(levels), initial=-np.inf)
        shifts = np.round(peaks[..., -1:] - peaks)
    return 2.0 ** np.where(np.isfinite(shifts), shifts, 0)
