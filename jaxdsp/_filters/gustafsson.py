"""Forward-backward filtering from the states that make it equal backward-forward filtering.

The notation is Gustafsson's (1996): O holds the responses to each state, and S those once they
have been reversed and filtered again.
"""

import functools
from typing import Any

import numpy as np

from jaxdsp._boundary import Track, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, in_precision_of, is_traced
from jaxdsp._core.lazy import scipy
from jaxdsp._core.products import matmul
from jaxdsp._core.slicing import pad_time
from jaxdsp._design.transfer import normalise_coefficients
from jaxdsp._filters.lfilter import FilterPlan, apply_plan, plan_filter


def gustafsson(b: ArrayLike, a: ArrayLike, x: Track, irlen: int | None) -> Any:
    """Filters a checked signal, taking the impulse response to end after `irlen` samples."""
    b, a = normalise_coefficients(b, a)
    if is_traced(b, a) or x.is_padded:
        raise ValueError("method must be 'pad' for traced coefficients or a Padded, got 'gust'")
    reach = x.size if irlen is None else checks.integer("irlen", irlen)
    apart = x.size > 2 * reach
    fits = _correction_matrices(
        tuple(b.tolist()), tuple(a.tolist()), reach if apart else x.size, apart
    )
    matrices = [[in_precision_of(m, x.dtype) for m in fit] for fit in fits]
    return run(_filter_and_correct, x, plan_filter(b, a, x), matrices)


@functools.lru_cache(maxsize=2)
def _correction_matrices(
    b: tuple[complex, ...], a: tuple[complex, ...], size: int, apart: bool
) -> list[tuple[Array, Array]]:
    """Two matrices, for each end or for the whole, from the passes' mismatch to its correction."""
    if (order := max(len(b), len(a)) - 1) == 0 or size == 0:
        return []
    rest = np.zeros((order, size))
    O = scipy.signal.lfilter(b, a, rest, zi=np.eye(order))[0].T  # noqa: E741
    S = scipy.signal.lfilter(b, a, O[::-1], axis=0)
    gaps, effects = [S[::-1] - O, O[::-1] - S], [S[::-1], O[::-1]]
    fits: list[tuple[Array, Array]] = []
    for gap, effect in (
        zip(gaps, effects, strict=True) if apart else [map(np.hstack, (gaps, effects))]
    ):
        # Least squares, in factors that are well enough conditioned for float32.
        left, values, right = np.linalg.svd(gap, full_matrices=False)
        used = values > values[0] * np.finfo(float).eps
        inverses = np.divide(1, values, out=np.zeros_like(values), where=used)
        fits.append((left.conj().T, effect @ right.conj().T * inverses))
    return fits


def _filter_and_correct(x: Track, plan: FilterPlan, fits: list[list[Array]]) -> Track:
    def backwards(v: Track) -> Track:
        return apply_plan(v.reverse(), plan).reverse()

    y = backwards(apply_plan(x, plan)).data
    gap = apply_plan(backwards(x), plan).data - y
    for (projection, correction), end in zip(fits, (0, 1), strict=False):
        start, size = end * (x.size - len(correction)), len(correction)
        part = gap[..., start : start + size].reshape(-1, size)
        change = matmul(matmul(part, projection.T), correction.T).reshape(*y.shape[:-1], size)
        y = y + pad_time(change, start, x.size - start - size)
    return x.unpadded_like(y)
