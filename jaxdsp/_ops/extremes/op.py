"""The kernel, its shapes and its derivative rules."""

import functools
from typing import Any

import numpy as np

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.extremes import reference
from jaxdsp._ops.extremes.reference import Bands
from jaxdsp._primitive import Kernel, Native, Results, jvp_of
from jaxdsp._runtime import NativeCall, Runtime


def extremes(S: Array, bands: Bands, runtime: Runtime) -> list[Array]:
    """Each band's low and high mean, `(..., bands, frames)`, of `(..., bins, frames)`."""
    return _KERNEL(S, runtime=runtime, bands=bands)


def _results(S: Any, *, bands: Bands) -> Results:
    return [((len(bands), S.shape[-1]), S.dtype)] * 2


def _plan_for_cpu(_: Any, *, bands: Bands) -> NativeCall:
    return NativeCall("extremes", {}, [np.array(bands, np.int32)])


_KERNEL = Kernel("extremes", (2,), _results, reference.by_sorting, cpu=Native(_plan_for_cpu))
_KERNEL.def_tangents(jvp_of(functools.partial(reference.by_sorting, sort=reference.sort_by_gather)))
