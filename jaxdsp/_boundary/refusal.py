"""Refuses examples by their values, which a compiled program cannot do."""

import jax
import numpy as np

from jaxdsp._core.dtypes import Array, is_traced
from jaxdsp._core.recording import recorded_whole


@recorded_whole
def refuse_any(refused: Array, message: str, *values: Array) -> None:
    """Raises for the first example that is refused, with its `values` formatted into the message.

    The values lead with the axes of `refused`, and `{place}` becomes the example's index. If any of
    the arrays is traced this does nothing, and the body must give NaN for those examples.
    """
    if is_traced(refused, *values) or not (refused := jax.device_get(refused)).any():
        return
    first = tuple(map(int, np.argwhere(refused)[0]))
    shown = (v[first] for v in jax.device_get(values))
    place = f" at index {list(first)}" if refused.size > 1 else ""
    raise ValueError(message.format(*map(_as_text, shown), place=place))


def _as_text(value: np.ndarray) -> str:
    return f"[{', '.join(map(_as_text, value))}]" if value.ndim else f"{value:.6g}"
