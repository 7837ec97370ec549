"""The form for a TPU, which has no complex128."""

from jaxdsp._core.dtypes import Array, complex_of, is_complex, real_dtype, to_double
from jaxdsp._core.slicing import resize_time
from jaxdsp._ops.allpole.tpu import allpole_of_parts
from jaxdsp._ops.correlate.op import convolve
from jaxdsp._ops.rational.reference import filter_in_double


def filter_in_parts(*operands: Array) -> list[Array]:
    """The kernel, with a complex filter as its real and imaginary parts."""
    if not is_complex(*operands):
        return filter_in_double(*operands)
    dtype, size = real_dtype(operands[0].dtype), operands[0].shape[-1]
    x, b, a, head, *remainders = ([to_double(v.real), to_double(v.imag)] for v in operands)
    for parts, remainder in zip((b, a), remainders, strict=False):
        parts[:] = parts[0] + remainder[0], parts[1] + remainder[1]
    (rr, ri), (ir, ii) = ([convolve(u, v, 0, size) for v in b] for u in x)
    drive = rr - ii + resize_time(head[0], size), ri + ir + resize_time(head[1], size)
    y = allpole_of_parts(drive, [part[..., 1:, None] for part in a], dtype)
    return [complex_of(*(part.astype(dtype) for part in y))]
