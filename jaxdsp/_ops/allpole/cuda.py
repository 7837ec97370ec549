"""How the CUDA kernels are called."""

from typing import Any

from jaxdsp._core.dtypes import is_complex
from jaxdsp._ops.recurrence.cuda import recurrence_call
from jaxdsp._runtime import NativeCall


def plan(rows: int, x: Any, a: Any, *, transposed: bool, **_: Any) -> NativeCall | None:
    """The call, or None for more than two real states."""
    if (states := a.shape[-2] * (2 if is_complex(a) else 1)) > 2:
        return None
    return recurrence_call("allpole", rows, x.shape[-1], states, transposed=transposed)
