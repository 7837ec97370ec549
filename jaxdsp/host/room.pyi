# Written by `make stubs`.
import numpy as np

from jaxdsp._boundary import Signal
from jaxdsp._boundary.padded import UnpaddedSignal
from jaxdsp._core.dtypes import ArrayLike
from jaxdsp._rooms.high_pass import LOWEST_HEARD
from jaxdsp._rooms.shoebox import SPEED_OF_SOUND

__all__ = ["impulse_response", "rt60"]

def impulse_response(
    size: UnpaddedSignal,
    source: ArrayLike,
    microphones: ArrayLike,
    sample_rate: float,
    *,
    length: int,
    absorption: ArrayLike | None = None,
    rt60: ArrayLike | None = None,
    max_order: int | None = None,
    speed_of_sound: float = SPEED_OF_SOUND,
    threads: int = 1,
) -> np.ndarray: ...
def rt60(
    h: Signal,
    sample_rate: float,
    *,
    decay_db: float = 30.0,
    fmin: float = LOWEST_HEARD,
    threads: int = 1,
) -> np.ndarray: ...
