"""Remembers which `Sections` the traced coefficients in scipy's forms were rounded from.

`signal.butter` must give ordinary arrays, and in float32 those of a low cutoff are another filter,
often an unstable one. A filter that is handed those very arrays runs the `Sections` instead.
"""

import weakref
from typing import Any

from jaxdsp._core.dtypes import Array
from jaxdsp._design.sections import Sections

# The keys are the arrays' identities, since tracers have no hash. An entry dies with any of them.
_ORIGINS: dict[tuple[int, ...], Sections] = {}


def remember_origin(sections: Sections, *arrays: Array) -> None:
    """Notes that a traced `sos`, or `b` and `a`, stand for these sections."""
    _ORIGINS[key := tuple(map(id, arrays))] = sections
    for array in arrays:
        weakref.finalize(array, _ORIGINS.pop, key, None)


def origin_of(*arrays: Any) -> Sections | None:
    """The sections that an `sos`, or `b` and `a`, stand for, if they come from a traced design."""
    return _ORIGINS.get(tuple(map(id, arrays))) if _ORIGINS else None
