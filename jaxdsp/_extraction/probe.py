"""Tells whether a user's function is the one that filled a folder, by what it makes of a test clip.

Its name or its code would not do: lambdas share a name, a closure's values are not in its code,
and mending a function for the clips that it failed on must not throw the others away.
"""

from typing import Any, NamedTuple

import numpy as np

from jaxdsp._extraction.computation import Computation

_SECONDS, _MOST_SAMPLES = 3, 2**20
_PROJECTIONS = 32
# Results of one function differ by less than this share on any processor or accelerator.
_TOLERANCE = 1e-3


class Probe(NamedTuple):
    """A result's shape and type, and a few pseudo-random sums, which keep its distances."""

    shape: list[int]
    dtype: str
    sums: list[float]

    def agrees_with(self, other: "Probe") -> bool:
        """Whether they are the same but for rounding."""
        if self[:2] != other[:2] or len(self.sums) != len(other.sums):
            return False
        distance = np.linalg.norm(np.subtract(self.sums, other.sums))
        return bool(distance <= _TOLERANCE * np.linalg.norm(self.sums))


def take_probe(computation: Computation) -> Probe | None:
    """None if the function refuses the clip, or is random."""
    try:
        first, second = _probe(computation), _probe(computation)
    except ValueError:
        return None
    return first if first.agrees_with(second) else None


def stored_probe(claim: dict[str, Any] | None) -> Probe | None:
    """The one in a folder's file of settings."""
    stated = (claim or {}).get("probe")
    return Probe(**stated) if isinstance(stated, dict) and (*stated,) == Probe._fields else None


def _probe(computation: Computation) -> Probe:
    rate = computation.settings["sample_rate"]
    n = np.arange(min(round(_SECONDS * rate), _MOST_SAMPLES), dtype=np.float64)
    # A sweep up to the Nyquist frequency, over a quiet chirp so fast that it is noise.
    clip = 0.3 * np.sin(np.pi / 2 * n**2 / max(len(n), 1)) + 0.03 * np.cos(n**2)
    features = computation.whole(clip.astype(np.float32)[None], rate)
    values = np.nan_to_num(features.reshape(-1).astype(np.complex128), posinf=0, neginf=0)
    places = np.arange(values.size)
    weighted = (values.real + values.imag / 2) * np.cos(places.astype(np.float64) ** 2)
    sums = np.bincount(places % _PROJECTIONS, weighted, _PROJECTIONS)
    return Probe(list(features.shape), features.dtype.name, sums.tolist())
