"""Zero mean and unit variance along time. XLA fuses it by itself; the host has a kernel."""

from jaxdsp._core.safe_math import safe_power
from jaxdsp._core.slicing import resized
from jaxdsp._core.track import Track
from jaxdsp._kernels.host_call import call_on_host
from jaxdsp._kernels.library import NativeCall


def standardised(x: Track, eps: float | None, *, ddof: int, within: bool = False) -> Track:
    """Subtracts each row's mean and, unless `eps` is None, divides by its deviation.

    `eps` is added to that, or `within` its square.
    """
    inner, outer = (0, 0) if eps is None else (eps, 0) if within else (0, eps)
    if x.runtime.threads:
        options = {"ddof": ddof, "inner": inner, "outer": outer, "divides": eps is not None}
        call, wanted = NativeCall("standardise", options), [(x.data.shape, x.dtype)]
        (y,) = call_on_host(call, (x.data, x.row_lengths), wanted, x.runtime.threads)
        return x.with_data(y, zeroed=True)
    # Measuring from the first frame makes a constant band exactly zero.
    shifted = x.with_data(x.filled() - resized(x.filled(), 1))
    centred = x.with_data(shifted.data - shifted.mean()).filled()
    if eps is not None:
        centred = centred / (safe_power(x.with_data(centred**2).mean(ddof) + inner, 0.5) + outer)
    return x.with_data(centred)
