"""What describes one STFT: its framing, what is done to each frame, and its arrays."""

import dataclasses
from typing import get_args

import jax

from jaxdsp._core.dtypes import Array
from jaxdsp._core.lazy import cached_property
from jaxdsp._framing.extension import PadMode
from jaxdsp._framing.framing import Framing


@dataclasses.dataclass(frozen=True)
class Analysis:
    """What is done to each frame, in this order.

    Attributes:
        framing: Where the frames lie.
        power: The result is (|X|² + epsilon) ** (power / 2), or the complex spectrum X for None.
        remove_mean: Whether to subtract the frame's mean.
        energy: Whether to append a row with the frame's energy at this point.
        preemphasis: The share of the previous sample to subtract; the first sample is its own.
        extra_zeros: How many zeros follow the windowed frame in the transform.
        epsilon: See `power`.
    """

    framing: Framing
    power: float | None
    remove_mean: bool = False
    energy: bool = False
    preemphasis: float = 0.0
    extra_zeros: int = 0
    epsilon: float = 0.0

    @property
    def n_fft(self) -> int:
        """The transform's length."""
        return self.framing.size + self.extra_zeros

    @cached_property
    def native_options(self) -> dict[str, float]:
        """These settings, as options for the C++."""
        names = ("remove_mean", "energy", "preemphasis", "n_fft", "epsilon")
        options = {name: getattr(self, name) for name in names} | {"power": self.power or 0}
        return options | framing_options(self.framing)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class FrameTransform:
    """An `Analysis`, which is static, and its arrays.

    Attributes:
        window: Shape `(framing.size,)`.
        filters: Shape `(bands, bins)`, applied after the power.
    """

    window: Array
    analysis: Analysis = jax.tree.static()
    filters: Array | None = None

    @property
    def framing(self) -> Framing:
        """Where the frames lie."""
        return self.analysis.framing

    @property
    def rows(self) -> int:
        """The number of bands, or else of bins."""
        return self.analysis.n_fft // 2 + 1 if self.filters is None else len(self.filters)

    def with_framing(self, framing: Framing) -> "FrameTransform":
        """The same transform of other frames."""
        analysis = dataclasses.replace(self.analysis, framing=framing)
        return FrameTransform(self.window, analysis, self.filters)


def framing_options(framing: Framing) -> dict[str, float]:
    """A framing as options for the C++."""
    mode = get_args(PadMode).index(framing.mode)
    return {"hop": framing.hop, "left": framing.left, "mode": mode}
