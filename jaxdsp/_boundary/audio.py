"""Refuses the two forms of audio that would give plausible but wrong numbers.

Readers such as `scipy.io.wavfile` give integer samples, and most of them put channels last.
"""

import numpy as np

from jaxdsp._boundary.track import Track

# An array of at least this many rows, each this short or shorter, may be `(samples, channels)`.
_FEWEST_SAMPLES, _MOST_CHANNELS = 256, 8
# A row is no real signal for a function that looks at this many times its length at once.
_SPAN_PER_ROW = 8


class AudioFormError(TypeError, ValueError):
    """Audio has integer samples where its level matters, or has its channels last."""


def check_full_scale(name: str, dtype: np.dtype) -> None:
    """Raises for integers, in a function that takes 1.0 for full scale."""
    if dtype.kind not in "iu":
        return
    # 64-bit integers come from a Python list or were widened, so their type implies no scale.
    bits = 8 * dtype.itemsize if dtype.itemsize <= 4 else 16
    scale = 2 ** (bits - 1)
    centred = f"({name} - {scale}.0)" if dtype.kind == "u" else name
    raise AudioFormError(
        f"{name} must be floats at full scale 1.0, got dtype {dtype}; "
        f"for {bits}-bit PCM, pass {centred} / {scale}"
    )


def may_have_channels_last(shape: tuple[int, ...]) -> bool:
    """Whether a shape ends as `(samples, channels)` would. Symbolic sizes never do."""
    if len(shape) < 2 or type(shape[-1]) is not int or type(shape[-2]) is not int:
        return False
    return 0 < shape[-1] <= _MOST_CHANNELS and shape[-2] >= _FEWEST_SAMPLES


def check_time_is_last(x: Track, span: int = 16) -> None:
    """Raises for `(samples, channels)`, in a function that looks at `span` samples at once.

    The default suits filters, for which only rows of one or two samples make no sense.
    """
    shape = x.data.shape
    if not may_have_channels_last(shape) or shape[-1] * _SPAN_PER_ROW > span:
        return
    if x.clip_rank < len(shape) - 1:
        raise AudioFormError(
            f"x must have time as its last axis, got shape {shape}, which looks like "
            "(samples, channels); transpose it with x.mT. If its rows really are that short, "
            "pass a Padded with a length for each"
        )
