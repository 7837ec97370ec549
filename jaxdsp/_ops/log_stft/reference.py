"""The definition, from two other operations."""

from typing import Any

from jaxdsp._boundary import Track
from jaxdsp._core.dtypes import Array
from jaxdsp._ops.logarithm.op import LOGARITHM
from jaxdsp._ops.stft.op import STFT
from jaxdsp._ops.stft.transform import Analysis


def in_two_steps(*operands: Array, analysis: Analysis, whole: bool, **log: Any) -> list[Array]:
    """The kernel, whose operands are those of the STFT and then the logarithm's floors."""
    (S,) = STFT(*operands[:-1], analysis=analysis, whole=whole)
    (y,) = LOGARITHM(S, operands[-1], **log)
    return [y if whole else Track(y, operands[2]).fill_padding()]
