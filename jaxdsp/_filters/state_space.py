"""A cascade as the kernel runs it: in a safe order, at safe levels, in state-space form."""

import functools
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxdsp._boundary import Track, compile_body
from jaxdsp._core import checks
from jaxdsp._core.dtypes import (
    Array,
    ArrayLike,
    in_precision_of,
    is_traced,
    namespace,
    real_dtype,
    standard_promotion,
)
from jaxdsp._design.sections import Sections, as_cascade, checked_rows
from jaxdsp._filters.ordering import order_for_states, safe_order
from jaxdsp._ops.cascade.op import Systems, cascade
from jaxdsp._ops.cascade.tables import StaticSystems
from jaxdsp._ops.state_space.op import traced_matrices
from jaxdsp._ops.state_space.reference import section_matrices, to_analog
from jaxdsp._runtime import jax_compat
from jaxdsp._runtime.transfers import embed_constants_if_guarded

# scipy puts a design's whole gain in its first section. Below this it risks underflow in float32.
_TINY_GAIN = 1e-12
# Poles nearer than this to z = 1, which is 15 Hz at 48 kHz, cost scipy's states -100 dB in float32.
_NEAR = 2e-3


class StateMagnifier(NamedTuple):
    """Magnifies how far a section's state is from a steady one, in which s[1] = slope * s[0].

    With poles near 0 Hz, scipy's two states nearly cancel, and rounding them takes most of that
    distance away. So the caller gets it multiplied by `factor`.
    """

    slope: Array
    factor: Array

    def magnify(self, first: Array, second: Array) -> Array:
        """The second state, for the caller."""
        return self.slope * first + (second - self.slope * first) * self.factor

    def shrink(self, first: Array, second: Array) -> Array:
        """The second state, for the kernel."""
        return self.slope * first + (second - self.slope * first) / self.factor


class StateSpace(NamedTuple):
    """The kernel's coefficients, and how its states relate to a caller's.

    Attributes:
        gains: Section i's state is `gains[i]` times the caller's.
        choice: If sections with a caller's state may have been moved, `choice[i, j]` says whether
            section i is the caller's j.
        stretch: For a caller's states, if any section may need it.
    """

    # The fields of `Systems`, since a nested tuple would slow every short call.
    rounded: Array
    remainders: Array
    concrete: StaticSystems | None
    gains: Array | None
    permutation: Array | None
    magnifier: StateMagnifier | None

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

    def zero_state(self) -> Array:
        """The zero state."""
        return np.zeros((self.sections, 2), self.rounded.dtype)

    def steady_state(self) -> Array:
        """The state that an input of ones leaves unchanged: s = (I - A)^-1 B u in each section."""
        if namespace(self.rounded) is np and self.rounded.ndim == 3:
            return _cached_steady_state(
                self.rounded.tobytes(), self.remainders.tobytes(), self.rounded.dtype
            )
        return _steady_state(self.rounded, self.remainders)

    def from_scipy(self, z: Array) -> Array:
        """Converts a caller's state, arranged as `(..., sections, 2)`."""
        z = z if self.permutation is None else _permute_rows(self.permutation, z)
        pivots, first = self.rounded[..., 1, 1], z[..., 0]
        second = z[..., 1] + pivots * first
        if self.magnifier is not None:
            second = self.magnifier.shrink(first, second)
        s = namespace(self, z).stack([first, second], axis=-1)
        return in_precision_of(s if self.gains is None else s * self.gains[..., None], pivots.dtype)

    def to_scipy(self, s: Array) -> Array:
        """The inverse of `from_scipy`."""
        pivots, first, second = self.rounded[..., 1, 1], s[..., 0], s[..., 1]
        if self.magnifier is not None:
            second = self.magnifier.magnify(first, second)
        z = namespace(self, s).stack([first, second - pivots * first], axis=-1)
        z = z if self.gains is None else z / self.gains[..., None]
        return (
            z if self.permutation is None else _permute_rows(self.permutation.swapaxes(-1, -2), z)
        )

    @standard_promotion
    def from_exact_scipy(self, z: Array) -> Array:
        """A caller's state, from one that is scipy's own. That must not be rounded first."""
        return self.to_scipy(self._replace(magnifier=None).from_scipy(z))


def apply_sections(x: Track, filter_: StateSpace) -> Track:
    """Runs the cascade kernel from rest."""
    return cascade(x, filter_.zero_state(), filter_.systems)[0]


def apply_sections_with_state(x: Track, filter_: StateSpace, z: Array) -> tuple[Track, Array]:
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
def _cached_steady_state(rounded: bytes, remainders: bytes, dtype: np.dtype) -> Array:
    return _steady_state(
        *(np.frombuffer(v, dtype).reshape(-1, 3, 3) for v in (rounded, remainders))
    )


def to_state_space(
    sos: Sections | ArrayLike, x: Track, name: str = "sos", *, rounding: float | None = None
) -> StateSpace:
    """Checks sections, and converts them in double precision for filtering `x`.

    They are put in a safe order, unless a caller keeps their states, with the relative `rounding`.
    Those are scipy's states, for every filter that can bear that rounding of them.
    """
    digital, dtype = not isinstance(sos, Sections), real_dtype(x.dtype)
    rows = sos.analog if isinstance(sos, Sections) else sos
    if type(rows) is not np.ndarray or rows.ndim != 2 or rows.dtype.kind != "f":
        rows = checked_rows("sos", rows)
        checks.broadcast(**{name: rows.shape[:-2]}, x=x.data.shape[:-1])
        if is_traced(rows):
            return _convert_traced(rows, digital=digital, dtype=dtype, rounding=rounding)
    if rows.ndim > 2 or rows.size >= 1024:
        return _convert_concrete(as_cascade(sos).analog, dtype, rounding, False)
    # Only under the caller's `jit` may a filter be static: other calls must not recompile for it.
    static = isinstance(x.data, jax.core.Tracer) and jax_compat.is_under_jit()
    return _convert_cached(rows.tobytes(), rows.shape, rows.dtype, digital, dtype, rounding, static)


@functools.lru_cache(maxsize=256)
def _convert_cached(
    raw: bytes, shape: tuple[int, ...], given: np.dtype, digital: bool, *options: Any
) -> StateSpace:
    """One concrete cascade is cached, as converting it costs more than a short call."""
    rows = np.frombuffer(raw, given).reshape(shape)
    return _convert_concrete(as_cascade(rows if digital else Sections(rows)).analog, *options)


@embed_constants_if_guarded
@compile_body
def _convert_traced(
    rows: Array, *, digital: bool, dtype: np.dtype, rounding: float | None
) -> StateSpace:
    rows, gains, permutation = _arrange_sections(
        rows, to_analog(rows) if digital else rows, rounding
    )
    gains = None if gains is None else gains.astype(dtype)
    rounded, remainders = traced_matrices(rows, digital, dtype)
    magnifier = _magnifier(rounded, remainders, rounding)
    return StateSpace(rounded, remainders, None, gains, permutation, magnifier)


def _convert_concrete(
    analog: Array, dtype: np.dtype, rounding: float | None, static: bool
) -> StateSpace:
    analog, gains, permutation = _arrange_sections(analog, analog, rounding)
    if permutation is not None and (permutation == np.eye(permutation.shape[-1])).all():
        gains = permutation = None
    sizes = np.abs(analog[..., :3]).max(-1) / np.abs(analog[..., 3:]).max(-1)
    if analog.shape[-2] > 1 and (sizes < _TINY_GAIN).any():
        levels = _levelling_gains(analog)
        steps = levels / np.concatenate([np.ones_like(levels[..., :1]), levels[..., :-1]], axis=-1)
        analog = np.concatenate([analog[..., :3] * steps[..., None], analog[..., 3:]], axis=-1)
        gains = levels if gains is None else gains * levels
    if gains is not None:
        # A gain past the type's range belongs to a state that scipy's form could only hold as zero.
        gains = np.minimum(gains, np.finfo(dtype).max).astype(dtype)
    exact = section_matrices(analog)
    rounded, concrete = exact.astype(dtype), StaticSystems(exact.tobytes()) if static else None
    remainders = (exact - rounded).astype(dtype)
    magnifier = _magnifier(rounded, remainders, rounding)
    magnifier = magnifier if magnifier and (magnifier.factor != 1).any() else None
    return StateSpace(rounded, remainders, concrete, gains, permutation, magnifier)


def _magnifier(m: Array, remainders: Array, rounding: float | None) -> StateMagnifier | None:
    """Rescales states that would cancel. e0 and e1 are those of `_ops/state_space`."""
    if rounding is None or rounding < np.finfo(np.float32).eps:
        return None
    xp, e1 = namespace(m), (1 - m[..., 0, 0]) - remainders[..., 0, 0]
    e0, (b1, b2) = -m[..., 1, 0], xp.moveaxis(m[..., :2, 2], -1, 0)
    near = (m[..., 1, 1] > 0) & (e0 > 0) & (e0 < _NEAR**2) & (b2 != 0)
    e0, b2 = xp.where(near, e0, _NEAR**2), xp.where(near, b2, 1)
    slope, distance = e1 - e0 * b1 / b2, xp.sqrt(e0)
    # A steep slope, as that of a first-order section, means that the states do not cancel.
    near = near & (abs(slope) < 100 * distance)
    factor = xp.where(near, xp.minimum(_NEAR**2 / e0, 5 * _NEAR / distance), 1).astype(m.dtype)
    return StateMagnifier(xp.where(near, slope, 0).astype(m.dtype), factor)


def _arrange_sections(
    rows: Array, analog: Array, rounding: float | None
) -> tuple[Array, Array | None, Array | None]:
    """The rows in the order to run them in, and the `gains` and `permutation` of a `StateSpace`."""
    if rows.shape[-2] <= 2 or rounding == 0:
        return rows, None, None
    permutation = safe_order(analog)
    if rounding is None:
        return _permute_rows(permutation, rows), None, None
    permutation, gains = order_for_states(analog, permutation, rounding)
    return _permute_rows(permutation, rows), gains, permutation


def _permute_rows(permutation: Array, rows: Array) -> Array:
    """Permutes rows by a matrix of booleans, because a gather takes long to compile."""
    return (
        namespace(permutation, rows).where(permutation[..., None], rows[..., None, :, :], 0).sum(-2)
    )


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
