"""States that survive single precision, for the filters whose states in scipy's form do not.

Rounding the state of a high-order direct form, or of a wide band-stop in scipy's order, can change
the output by more than its own size. For such a filter the caller gets a state of the same shape in
other coordinates. Zeros and the steady state mean what they do in scipy, and a state that still has
double precision is taken to be scipy's and is converted.

Two states are equivalent if the output that each gives with no input, its *free response*, is the
same. All of this works in NumPy and in float64, by comparing those responses at some frequencies.
"""

from typing import NamedTuple

import numpy as np

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array, is_traced
from jaxdsp._filters.state_space import StateSpace

# The frequencies around a pole lie at these angles as seen from it, so each holds as much of the
# energy of its resonance.
_ANGLES = np.linspace(-1.4, 1.4, 8)
_SINGLE = float(np.finfo(np.float32).eps)


class Coordinates(NamedTuple):
    """Matrices that take a caller's state to the kernel's, flattened, and back."""

    to_kernel: Array
    from_kernel: Array


def state_rounding(x: Track) -> float:
    """The relative rounding of the state that a caller gets after `x`."""
    return _SINGLE if x.runtime.rounds_results else float(np.finfo(x.dtype).eps)


def has_single_state(x: Track) -> bool:
    """Whether that state is in single precision."""
    return state_rounding(x) == _SINGLE


def is_unrounded(state: Array, x: Track) -> bool:
    """Whether a state has more digits than those that we give for `x`, and so must be scipy's."""
    if state.dtype.char not in "dD" or is_traced(state) or not has_single_state(x):
        return False
    with np.errstate(all="ignore"):
        return bool((np.asarray(state).astype(np.complex64) != np.asarray(state)).any())


def reordered_state(z: Array, given: StateSpace, reordered: StateSpace) -> Array:
    """Converts scipy's state, `(..., sections, 2)`, from the given order to the one that is run."""
    points, weights = _probe_points(given)
    wanted, own = (_as_rows(_free_responses(f, points), weights) for f in (given, reordered))
    state = given.from_scipy(z)
    flat = _scaled_pseudo_inverse(own) @ (wanted @ state.reshape(*state.shape[:-2], -1, 1))
    return reordered.to_scipy(flat.reshape(*flat.shape[:-2], -1, 2))


def direct_form_coordinates(
    sections: StateSpace, steady: np.ndarray, replaced: np.ndarray
) -> tuple[Coordinates, np.ndarray]:
    """Coordinates for the state of a transfer function, and the matrix to those from scipy's.

    They are the components of the free response in an orthonormal basis, so rounding them changes
    the output by no more than that. The basis is then turned to keep the steady state.

    Args:
        sections: The transfer function, factored.
        steady: Its steady state in scipy's form, `(..., order)`.
        replaced: Which filters of a bank need new coordinates. The others keep scipy's.
    """
    order, (points, weights) = steady.shape[-1], _probe_points(sections)
    denominator = (1 - _poles(sections)[..., None, :] / points[..., None]).prod(-1, keepdims=True)
    direct = _as_rows(points[..., None] ** -np.arange(order) / denominator, weights)
    basis, to_components = np.linalg.qr(direct)
    signs = np.copysign(1, np.diagonal(to_components, 0, -2, -1))
    basis, to_components = basis * signs[..., None, :], to_components * signs[..., None]

    turn = _map_between((to_components @ steady[..., None])[..., 0], steady)
    turn = np.where(replaced[..., None, None], turn, np.linalg.inv(to_components))
    own = _as_rows(_free_responses(sections, points), weights)
    coordinates = Coordinates(
        _scaled_pseudo_inverse(own) @ basis @ np.linalg.inv(turn), turn @ basis.mT @ own
    )
    return coordinates, turn @ to_components


def _map_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A multiple of a Householder reflection that takes one vector to another; for zero, none."""
    absent = ~end.any(-1, keepdims=True)
    start, end = (np.where(absent, 1, v)[..., None] for v in (start, end))
    sizes = [np.linalg.norm(v, axis=-2, keepdims=True) for v in (start, end)]
    sign = np.copysign(1, start.mT @ end)
    normal = start / sizes[0] + sign * end / sizes[1]
    reflection = np.eye(normal.shape[-2]) - 2 * (normal @ normal.mT) / (normal.mT @ normal)
    return -sign * sizes[1] / sizes[0] * reflection


def _exact_matrices(filter_: StateSpace) -> np.ndarray:
    return np.asarray(filter_.rounded, np.float64) + np.asarray(filter_.remainders)


def _poles(filter_: StateSpace) -> np.ndarray:
    poles = np.linalg.eigvals(_exact_matrices(filter_)[..., :2, :2])
    return poles.reshape(*filter_.batch, -1)


def _probe_points(filter_: StateSpace) -> tuple[np.ndarray, np.ndarray]:
    """Points on the unit circle, and weights that make a sum of squares there like an energy."""
    poles = _poles(filter_)[..., None]
    widths = np.clip(abs(1 - abs(poles)), 1e-9, 1)
    points = np.exp(1j * (np.angle(poles) + widths * np.tan(_ANGLES)))
    weights = np.sqrt(widths) / np.cos(_ANGLES)
    return points.reshape(*filter_.batch, -1), weights.reshape(*filter_.batch, -1)


def _free_responses(filter_: StateSpace, points: np.ndarray) -> np.ndarray:
    """The z-transform of the output for each of the kernel's states: `(..., points, states)`."""
    m, z = _exact_matrices(filter_)[..., None, :, :, :], points[..., None, None, None]
    A, B, C, D = m[..., :2, :2], m[..., :2, 2:], m[..., 2:, :2], m[..., 2:, 2:]
    observed = C @ np.linalg.inv(z * np.eye(2) - A)
    responses = observed @ B + D
    later = np.concatenate([responses[..., 1:, :, :], np.ones_like(responses[..., :1, :, :])], -3)
    through_later = np.flip(np.flip(later, -3).cumprod(-3), -3)
    return (z * observed * through_later).reshape(*points.shape, -1)


def _as_rows(responses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted, with the real and the imaginary parts as rows of their own."""
    weighted = responses * weights[..., None]
    return np.concatenate([weighted.real, weighted.imag], -2)


def _scaled_pseudo_inverse(matrix: np.ndarray) -> np.ndarray:
    """The pseudo-inverse of a matrix whose columns may differ in size by many decades."""
    sizes = np.linalg.norm(matrix, axis=-2, keepdims=True) + np.finfo(np.float64).tiny ** 0.5
    return np.linalg.pinv(matrix / sizes, rtol=1e-10) / sizes.mT
