"""The state-space form in which the cascade kernel runs a `Sections`.

With w = z - pivot, a section is (b0 w² + f1 w + f0) / (w² + e1 w + e0), where the pivot is the one
of 1 and -1 that the poles are nearer to. Every coefficient is then a sum of like-signed analog
ones. The realisation is the transposed direct form in w:

    A - pivot I = [[-e1, 1], [-e0, 0]],  B = (f1 - b0 e1, f0 - b0 e0),  C = (1, 0),  D = b0.

Its state is s = (z1, z2 + pivot z1) in terms of scipy's.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdsp._core.dtypes import Array, cast, namespace

# scipy puts a design's whole gain in its first section. Below this it risks underflow in float32.
_TINY_GAIN = 1e-12


class Realisation(NamedTuple):
    """The kernel's coefficients. Section i's state is `gains[i]` times the unscaled cascade's."""

    systems: Array
    pivots: Array
    gains: Array | None

    @property
    def batch(self) -> tuple[int, ...]:
        """The leading axes."""
        return self.pivots.shape[:-1]

    @property
    def sections(self) -> int:
        """The number of sections."""
        return self.pivots.shape[-1]

    def rest(self) -> Array:
        """The zero state."""
        return np.zeros((self.sections, 2), self.systems.dtype)

    def steady_state(self) -> Array:
        """The state that an input of ones leaves unchanged: s = (I - A)^-1 B u in each section."""
        m, gap = self.systems, 1 - self.pivots
        p, q, r, t = gap - m[..., 0, 0], m[..., 0, 1], m[..., 1, 0], gap - m[..., 1, 1]
        s = jnp.stack(
            [t * m[..., 0, 2] + q * m[..., 1, 2], r * m[..., 0, 2] + p * m[..., 1, 2]], -1
        )
        s /= (p * t - q * r)[..., None]
        gains = (m[..., 2, :2] * s).sum(-1) + m[..., 2, 2]
        levels = jnp.cumprod(jnp.roll(gains, 1, -1).at[..., 0].set(1), -1)
        return s * levels[..., None]

    def from_scipy(self, z: Array) -> Array:
        """Converts scipy's state, arranged as `(..., sections, 2)`."""
        s = namespace(self, z).stack([z[..., 0], z[..., 1] + self.pivots * z[..., 0]], axis=-1)
        return cast(s if self.gains is None else s * self.gains[..., None], self.systems.dtype)

    def to_scipy(self, s: Array) -> Array:
        """The inverse of `from_scipy`."""
        z = namespace(self, s).stack([s[..., 0], s[..., 1] - self.pivots * s[..., 0]], axis=-1)
        return z if self.gains is None else z / self.gains[..., None]


def realise(analog: Array, dtype: np.dtype) -> Realisation:
    """Converts analog coefficients. Known ones are rounded to `dtype` only at the end."""
    if isinstance(analog, jax.core.Tracer):
        systems, pivots = _traced_systems(analog, dtype)
        return Realisation(systems, pivots, None)
    return _known(analog, dtype)


def _known(analog: np.ndarray, dtype: np.dtype) -> Realisation:
    sizes = np.abs(analog[..., :3]).max(-1) / np.abs(analog[..., 3:]).max(-1)
    if analog.shape[-2] == 1 or not (sizes < _TINY_GAIN).any():
        return Realisation(*_systems(analog, dtype), None)
    gains = _levelling_gains(analog)
    steps = gains / np.concatenate([np.ones_like(gains[..., :1]), gains[..., :-1]], axis=-1)
    levelled = np.concatenate([analog[..., :3] * steps[..., None], analog[..., 3:]], axis=-1)
    # A gain past the type's range belongs to a state that scipy's form could only hold as zero.
    return Realisation(
        *_systems(levelled, dtype), np.minimum(gains, np.finfo(dtype).max).astype(dtype)
    )


def _levelling_gains(analog: np.ndarray) -> np.ndarray:
    """Powers of two that bring the signal after each section to the level of the last one."""
    n2, n1, n0, d2, d1, d0 = np.moveaxis(analog, -1, 0)[..., None]
    with np.errstate(all="ignore"):
        # The response is probed at each section's resonance, and far to both sides.
        resonances = np.sqrt(np.abs(d0 / d2)).swapaxes(-1, -2)
        s = 1j * np.concatenate([resonances, resonances / 16, resonances * 16], axis=-1)
        levels = np.log2(np.abs(((n2 * s + n1) * s + n0) / ((d2 * s + d1) * s + d0))).cumsum(-2)
        peaks = levels.max(-1, where=np.isfinite(levels), initial=-np.inf)
        shifts = np.round(peaks[..., -1:] - peaks)
    return 2.0 ** np.where(np.isfinite(shifts), shifts, 0)


def _systems(analog: Array, dtype: np.dtype) -> tuple[Array, Array]:
    xp = namespace(analog)
    n2, n1, n0, d2, d1, d0 = xp.moveaxis(analog / analog[..., 3:].sum(-1, keepdims=True), -1, 0)
    low = abs(d0) <= abs(d2)
    pivot = xp.where(low, 1, -1).astype(analog.dtype)
    b0, f0, e0 = n2 + n1 + n0, 4 * xp.where(low, n0, n2), 4 * xp.where(low, d0, d2)
    f1, e1 = pivot * (f0 + 2 * n1), pivot * (e0 + 2 * d1)
    one, zero = xp.ones_like(b0), xp.zeros_like(b0)
    entries = [-e1, one, f1 - b0 * e1, -e0, zero, f0 - b0 * e0, one, zero, b0]
    return xp.stack(entries, axis=-1).reshape(*b0.shape, 3, 3).astype(dtype), pivot.astype(dtype)


_traced_systems = jax.jit(_systems, static_argnums=1)
