"""The operation."""

from jaxdsp._boundary import Track
from jaxdsp._ops.standardise import reference
from jaxdsp._runtime import NativeCall, NumpyRuntime, Operation


def standardise(x: Track, eps: float | None, *, ddof: int, within: bool = False) -> Track:
    """Subtracts each row's mean and, unless `eps` is None, divides by its standard deviation.

    `eps` is added to the deviation, or with `within` to the variance.
    """
    inner, outer = (0, 0) if eps is None else (eps, 0) if within else (0, eps)
    options = {"ddof": ddof, "inner": inner, "outer": outer, "divides": eps is not None}
    return _OPERATION(x, runtime=x.runtime, **options)


def _by_cpp(x: Track, runtime: NumpyRuntime, **options: float) -> Track:
    call, wanted = NativeCall("standardise", options), [(x.data.shape, x.dtype)]
    return x.with_data(runtime.run_native(call, (x.data, x.row_lengths), wanted)[0], zeroed=True)


_OPERATION = Operation(on_jax=reference.centre_and_scale, on_numpy=_by_cpp)
