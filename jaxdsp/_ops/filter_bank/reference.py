"""The definition, in plain JAX."""

from jaxdsp._core.dtypes import Array, complex_of
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.fft.op import dft, even_fast_length


def by_fft(x: Array, taps: Array, *, start: int, paired: bool) -> list[Array]:
    """The kernel. If they are `paired`, two filters give the parts of one complex result."""
    size = x.shape[-1]
    n = even_fast_length(size + taps.shape[-1])
    X, H = (dft(resize_time(v, n), "rfft", n) for v in (x[..., None, :], taps))
    y = dft(X * H, "irfft", n, 1 / n)[..., start : start + size]
    return [complex_of(y[..., ::2, :], y[..., 1::2, :]) if paired else y]
