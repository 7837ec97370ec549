"""A bank of kernels, applied across channels."""

from typing import Literal

from jaxdsp._boundary import Kind, Signal, Track, as_operand, as_track, replayable, run
from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._framing.framing import Framing
from jaxdsp._ops.conv1d.op import across_channels
from jaxdsp._ops.correlate import op as direct


@replayable
def conv1d(
    x: Kind | ArrayLike,
    kernels: Signal,
    *,
    stride: int = 1,
    padding: Literal["valid", "same", "causal"] | int = "valid",
    dilation: int = 1,
    groups: int = 1,
) -> Kind:
    """A bank of kernels, as a network's convolution layer applies them: without flipping.

    Args:
        x: Shape `(..., channels, samples)`.
        kernels: Shape `(outputs, channels // groups, taps)`.
        stride: The step between outputs.
        padding: Zeros at each end: a number, "valid" for none, "same" for `span - 1` in all with
            the smaller half first, or "causal" for all of those first.
        dilation: The step between taps, which then span `(taps - 1) * dilation + 1` samples.
        groups: Splits the channels and the outputs into so many runs, each with its own bank.

    Returns:
        Shape `(..., outputs, (padded samples - span) // stride + 1)`.

    See Also:
        `convolve` filters each row by itself, and is faster for long filters.

    Example:
        >>> dsp.conv1d(jnp.arange(4.0)[None], jnp.array([[[-1.0, 1.0]]]))
        Array([[1., 1., 1.]], dtype=float32)
    """
    track = as_track(x, rank=2, complex_ok=True, precise=True)
    weights = as_operand("kernels", kernels, track, complex_ok=True)
    channels, groups = track.data.shape[-2], checks.integer("groups", groups)
    if channels % groups:
        raise ValueError(f"groups must divide the {channels} channels, got {groups}")
    if weights.ndim != 3 or weights.shape[1] != channels // groups or 0 in weights.shape[1:]:
        raise ValueError(
            f"kernels must have shape (outputs, {channels // groups}, taps), got {weights.shape}"
        )
    if len(weights) % groups:
        raise ValueError(f"groups must divide the {len(weights)} outputs, got {groups}")
    spare = weights.shape[-1] - 1
    spare *= (dilation := checks.integer("dilation", dilation, 1, max(2**24 // max(spare, 1), 1)))
    named = {"valid": (0, 0), "same": (spare // 2, spare - spare // 2), "causal": (spare, 0)}
    if isinstance(padding, str):
        ends = named[checks.choice("padding", padding, named)]
    else:
        ends = (checks.integer("padding", padding, 0, 2**24),) * 2
    framing = Framing(spare + 1, checks.integer("stride", stride), *ends)
    return run(apply_kernels, track, weights, framing=framing, groups=groups, dilation=dilation)


def apply_kernels(
    x: Track, kernels: Array, *, framing: Framing, groups: int = 1, dilation: int = 1
) -> Track:
    """The product of each kernel with each frame."""
    data, size = x.fill_padding(), framing.count(x.size)
    if data.shape[-2] == framing.hop == dilation == 1:
        y = direct.correlate(data, kernels[:, 0], framing.left, size, x.runtime)
    else:
        y = across_channels(data, kernels, framing, x.runtime, groups, dilation)
    return x.with_data(y, framing.count(x.lengths))
