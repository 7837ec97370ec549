"""Direct convolution of matrices, with a choice of what lies beyond their edges."""

from typing import Any, Literal

from jaxdsp._boundary import SignalKind, Track, answers_in_kind, as_operand, as_track, run
from jaxdsp._convolution.convolution import Mode
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike, as_array, cast, is_complex
from jaxdsp._framing.blocks import slice_time, sum_blocks
from jaxdsp._framing.extension import Continuation, extrapolate
from jaxdsp._ops.correlate.op import correlate
from jaxdsp._ops.swap_axes.op import swap_last_axes
from jaxdsp._signal.arguments import (
    check_own_rank,
    common_dtype,
    given_dtype,
    sums_as_integers,
)

Edges = Literal["fill", "wrap", "symm", "pad", "circular", "symmetric"]
_CONTINUATIONS: dict[str, Continuation] = {
    **dict.fromkeys(("fill", "pad"), "constant"),
    **dict.fromkeys(("wrap", "circular"), "wrap"),
    **dict.fromkeys(("symm", "symmetric"), "symmetric"),
}


@answers_in_kind
def convolve2d(
    in1: SignalKind | ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Edges = "fill",
    fillvalue: ArrayLike = 0,
) -> SignalKind:
    """Convolves two matrices directly.

    Args:
        in1: The first matrix. A `Padded` holds one for each of its lengths.
        in2: The second.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which stays within it.
        boundary: Beyond the edges of `in1`: "fill" for `fillvalue`, "wrap" for its other side, or
            "symm" for its mirror image.
        fillvalue: One number.

    Returns:
        In "full" mode, each axis has the sum of the two sizes, less one.

    See Also:
        `convolve` is faster for a large `in2`, and has only zeros beyond the edges.

    Example:
        >>> dsp.signal.convolve2d(jnp.eye(2), jnp.ones((1, 2)), "same", "wrap")
        Array([[1., 1.],
               [1., 1.]], dtype=float32)
    """
    return _slide(in1, in2, mode, boundary, fillvalue, convolving=True)


@answers_in_kind
def correlate2d(
    in1: SignalKind | ArrayLike,
    in2: ArrayLike,
    mode: Mode = "full",
    boundary: Edges = "fill",
    fillvalue: ArrayLike = 0,
) -> SignalKind:
    """`convolve2d` with `in2` reversed along both axes, and conjugated.

    Args:
        in1: The first matrix. A `Padded` holds one for each of its lengths.
        in2: The second.
        mode: "full"; "same", which has the shape of `in1`; or "valid", which stays within it.
        boundary: Beyond the edges of `in1`: "fill" for `fillvalue`, "wrap" for its other side, or
            "symm" for its mirror image.
        fillvalue: One number.

    Returns:
        In "full" mode, each axis has the sum of the two sizes, less one.

    See Also:
        `correlate` is faster for a large `in2`, and has only zeros beyond the edges.

    Example:
        >>> dsp.signal.correlate2d(jnp.eye(3), jnp.eye(2), "valid")
        Array([[2., 0.],
               [0., 2.]], dtype=float32)
    """
    return _slide(in1, in2, mode, boundary, fillvalue, convolving=False)


def _slide(
    in1: Any, in2: ArrayLike, mode: Mode, boundary: Edges, fillvalue: Any, convolving: bool
) -> Any:
    given = given_dtype("in1", in1), given_dtype("in2", in2)
    promoted = common_dtype(*given)
    x = as_track(in1, "in1", rank=0, complex_ok=True, precise=True, promoted=promoted)
    check_own_rank("in1", x, 2)
    h = as_operand("in2", in2, x, rank=0, complex_ok=True)
    if h.ndim != 2 or 0 in h.shape:
        raise ValueError(f"in2 must have 2 axes and a value or more, got shape {h.shape}")
    fill = as_array("fillvalue", fillvalue)
    if fill.size != 1 or (is_complex(fill) and not is_complex(x)):
        raise ValueError(f"fillvalue must be one number of type {x.dtype}, got {fillvalue!r:.80}")
    spare = [n - k for n, k in zip(x.data.shape[-2:], h.shape, strict=True)]
    swapped = checks.choice("mode", mode, Mode) == "valid" and min(spare) < 0
    if swapped and (max(spare) > 0 or x.is_padded):
        raise ValueError(
            "with mode='valid', in1, or else in2 unless in1 is a Padded, must be at least as large "
            f"as the other along both axes; got shapes {x.data.shape} and {h.shape}"
        )
    # An even size has no middle, and the two functions take the samples on either side of it.
    margins = {
        "full": tuple((k - 1, k - 1) for k in h.shape),
        "same": tuple((k // 2, (k - 1) // 2)[:: 1 if convolving else -1] for k in h.shape),
        "valid": ((0, 0), (0, 0)),
    }[mode]
    checks.integer("the full size", (x.data.shape[-2] + 2 * len(h)) * (x.size + 2 * h.shape[1]), 0)
    beyond = _CONTINUATIONS[checks.choice("boundary", boundary, Edges)]
    operands = x, h, cast(fill.reshape(()), x.dtype)
    y = run(
        _extend_and_slide,
        *operands,
        margins=margins,
        beyond=beyond,
        convolving=convolving,
        swapped=swapped,
    )
    return sums_as_integers(y, *given) if fill.dtype.kind in "biu" else y


def _extend_and_slide(
    x: Track,
    h: Array,
    fill: Array,
    *,
    margins: tuple[tuple[int, ...], ...],
    beyond: Continuation,
    convolving: bool,
    swapped: bool,
) -> Track:
    (above, below), (left, right) = margins
    h = h[::-1, ::-1] if convolving else h.conj()
    if swapped:
        return x.with_data(_inner_products(x.unpadded_like(h), x.data)[::-1, ::-1])
    wider = extrapolate(x, left, right, beyond, fill)
    columns = x.unpadded_like(swap_last_axes(wider.data, x.runtime))
    extended = swap_last_axes(extrapolate(columns, above, below, beyond, fill).data, x.runtime)
    y = _inner_products(x.unpadded_like(extended), h)
    return x.with_data(y, x.xp.maximum(wider.lengths - h.shape[1] + 1, 0))


def _inner_products(x: Track, h: Array) -> Array:
    """The product of `h` with each part of `x` that has its shape, a row of `h` at a time."""
    (*batch, rows, columns), (height, width) = x.data.shape, h.shape
    flat, count = x.data.reshape(*batch, rows * columns), max(rows - height + 1, 0)

    def term(row: Any, _: int) -> Array:
        part = slice_time(flat, row * columns, count * columns).reshape(*batch, count, columns)
        taps = slice_time(h.reshape(-1), row * width, width)
        return correlate(part, taps, 0, max(columns - width + 1, 0), x.runtime)

    return sum_blocks(x.runtime, term, height, 1)
