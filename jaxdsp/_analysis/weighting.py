"""The frequency and channel weights of ITU-R BS.1770."""

import functools
from collections.abc import Sequence

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, ArrayLike
from jaxdsp._core.layouts import WAV_ORDER
from jaxdsp._core.lazy import scipy
from jaxdsp._design.response import freqz_sos
from jaxdsp._design.sections import Sections

# Tables 1 and 2 of the recommendation: a shelf for the head, and a high-pass.
_RATE = 48000
_SHELF = 1.53512485958697, -2.69169618940638, 1.19839281085285
_SHELF_POLES = 1.0, -1.69065929318241, 0.73248077421585
_HIGHPASS = 1.0, -2.0, 1.0, 1.0, -1.99004745483398, 0.99007225036621

# Mono; L R; L R C; L R C Ls Rs; L R C LFE Ls Rs. Other counts have no one usual order.
_LAYOUTS = {1: (1,), 2: (1, 1), 3: (1, 1, 1), 5: (1, 1, 1, 1.41, 1.41), 6: (1, 1, 1, 0, 1.41, 1.41)}

# FFmpeg's names for channels, such as ("FL", "FR", "LFE").
Layout = Sequence[str]
# Annex 3: a loudspeaker at ear level and 60 to 120 degrees to the side counts for more, and the LFE
# for nothing. Those at the back are the surrounds, at 110 degrees, unless there are side ones too.
_SURROUND = 1.41
_LFE = {"LFE", "LFE2"}
_SIDES = {"SL", "SR", "SDL", "SDR", "SSL", "SSR", "WL", "WR"}
_BACKS = {"BL", "BR"}


@functools.lru_cache(maxsize=16)
def k_weighting(sample_rate: float) -> Sections:
    """Two sections with the response that the recommendation gives at 48 kHz."""
    standard = Sections.from_sos([_SHELF + _SHELF_POLES, _HIGHPASS])
    shelf, highpass = standard.analog * np.tile((sample_rate / _RATE) ** np.arange(2, -1, -1), 2)
    # At low rates the shelf is near Nyquist, where rescaling alone would bend it; so it is fitted.
    hz = np.geomspace(20, 0.49 * min(sample_rate, _RATE), 200)
    wanted = np.abs(freqz_sos(standard, hz, fs=_RATE)[1])

    def cascade(changes: np.ndarray) -> Sections:
        return Sections(np.stack([shelf * np.exp(np.insert(changes, [2, 4], 0)), highpass]))

    def errors(changes: np.ndarray) -> np.ndarray:
        return np.log(np.abs(freqz_sos(cascade(changes), hz, fs=sample_rate)[1]) / wanted)

    return cascade(scipy.optimize.least_squares(errors, np.zeros(4), bounds=(-2, 2)).x)


def checked_weights(weights: ArrayLike | None, layout: Layout | None, channels: int) -> Array:
    """One weight for each channel's power."""
    if layout is not None:
        if weights is not None:
            raise ValueError(f"channel_weights must be None with a layout, got {weights!r:.80}")
        weights = _weights_of(layout, channels)
    if weights is None and channels not in _LAYOUTS:
        raise ValueError(
            f"channel_weights must be given for {channels} channels; there are defaults for "
            f"{list(_LAYOUTS)}. A batch of mono clips has shape (batch, 1, samples)"
        )
    values = checks.within("channel_weights", _LAYOUTS[channels] if weights is None else weights, 0)
    if values.shape != (channels,):
        raise ValueError(f"channel_weights must have shape ({channels},), got {values.shape}")
    return values


def _weights_of(layout: Layout, channels: int) -> list[float]:
    if not isinstance(layout, tuple | list) or len(layout) != channels:
        raise ValueError(
            f"layout must be a name for each of {channels} channels, got {layout!r:.80}"
        )
    names = [checks.choice("each of layout", name, WAV_ORDER) for name in layout]
    surrounds = _SIDES if _SIDES.intersection(names) else _BACKS
    return [0 if name in _LFE else _SURROUND if name in surrounds else 1 for name in names]
