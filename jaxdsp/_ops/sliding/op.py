"""The kernel, its shapes and its derivative rules."""

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._framing.blocks import map_segments
from jaxdsp._ops.sliding import reference
from jaxdsp._ops.sliding.reference import Sliding
from jaxdsp._primitive import Kernel, jvp_of, one_signal, with_fused_vjp


def standardise_locally(x: Track, eps: float | None, *, window: Sliding, ddof: int) -> Track:
    """Subtracts each window's mean, and divides by its deviation plus `eps` unless that is None."""
    floor = x.xp.asarray(0 if eps is None else eps, x.dtype)
    options = {"window": window, "ddof": ddof, "divides": eps is not None}

    def whole(x: Track) -> Array:
        return _KERNEL(x.fill_padding(), x.row_lengths, floor, runtime=x.runtime, **options)[0]

    # Its temporaries take the room of about 16 values for each frame.
    return x.with_data(map_segments(x, whole, 1, window.width, 16)[..., : x.size])


_KERNEL = Kernel(
    "sliding",
    (1, 0, 0),
    one_signal,
    reference.standardise,
    numpy=reference.standardise,
    uses_float64=True,
)
_KERNEL.def_tangents(with_fused_vjp(_KERNEL, jvp_of(reference.standardise), {}))
