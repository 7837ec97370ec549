"""Checks and plans once for each set of options: a call that keeps coming is recorded and replayed.

On a short signal, nearly all of a call's time goes on what depends only on its options and shapes.
`_core/recording.py` leaves that out. A replay runs the same operations, and gives the same bits.
"""

import copy
import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from jaxdsp._core import checks
from jaxdsp._core.recording import Tape
from jaxdsp._runtime import library

# Recording costs about as much as this many ordinary calls, so a key must come as often first.
CALLS_BEFORE_RECORDING = 4
# With more values than this in a signal, the fixed cost of a call no longer shows.
_MOST_VALUES = 2**20
# Larger options than these would take long to compare.
_MOST_OPTION_BYTES, _MOST_OPTION_ITEMS = 2**13, 64
# Past these limits on the keys, and on the tables that recordings keep alive, all are forgotten.
_MOST_KEYS, _MOST_TABLE_BYTES = 4096, 2**25

# A call's arguments, by position or by name.
Arguments = dict[int | str, Any]

_IMMUTABLE = frozenset({type(None), bool, int, float, str})
# How to make a key of each further type of option.
OPTION_KEYS: dict[type, Callable[[Any], Hashable]] = {}

# For each key: how often it has come, or the function that replays it, or None if none can.
# There is no lock for a fork to inherit. A race between threads only repeats some work.
REPLAYS: dict[Hashable, int | Callable[..., Any] | None] = {}
_TABLE_BYTES: dict[int, int] = {}


class NoKey(Exception):
    """An argument cannot be compared quickly with an earlier call's."""


def option_key(value: Any) -> Hashable:
    """A key that is equal only for options of the same type and value, or else `NoKey`."""
    kind: Any = type(value)
    if kind in _IMMUTABLE:
        return kind, value
    if kind is np.ndarray or isinstance(value, np.generic):
        if value.nbytes <= _MOST_OPTION_BYTES and not value.dtype.hasobject:
            return kind, value.dtype, value.shape, value.tobytes()
    elif kind in (tuple, list) and len(value) <= _MOST_OPTION_ITEMS:
        return kind, *map(option_key, value)
    elif kind in OPTION_KEYS:
        return kind, OPTION_KEYS[kind](value)
    raise NoKey


def call_and_count(
    key: Hashable, fn: Callable[[Arguments], Any], given: Arguments, arrays: Arguments
) -> Any:
    """`fn(given)`, for a key that has no replay. Once it has come often, it gets one.

    The replay takes `arrays`, which are some of `given` as NumPy arrays. The key must settle
    everything that the result depends on, but their values.
    """
    calls, warnings = REPLAYS.get(key, 0), checks.warnings_given()
    result = fn(given)
    if len(REPLAYS) >= _MOST_KEYS:
        forget()
    if type(calls) is int:
        warned = checks.warnings_given() != warnings  # A replay would not.
        if warned or any(x.size > _MOST_VALUES for x in arrays.values()):
            REPLAYS[key] = None
        elif calls + 1 < CALLS_BEFORE_RECORDING:
            REPLAYS[key] = calls + 1
        else:
            REPLAYS[key] = _record(fn, given, arrays)
    return result


def forget() -> None:
    """Drops every recording."""
    REPLAYS.clear()
    _TABLE_BYTES.clear()


def _record(
    fn: Callable[[Arguments], Any], given: Arguments, arrays: Arguments
) -> Callable[..., Any] | None:
    tape = Tape()
    stand_ins = {place: tape.argument(x) for place, x in arrays.items()}
    # The tape may keep an array among the options, to which the caller may yet write.
    options = copy.deepcopy(given | dict.fromkeys(arrays))
    try:
        replay = tape.finish(fn(options | stand_ins))
    except Exception:  # The same call has just worked, so only a stand-in can have failed.
        return None
    kept = (v for v in tape.constants.values() if isinstance(v, np.ndarray))
    owners = (v.base if isinstance(v.base, np.ndarray) else v for v in kept)
    tables = {id(v): v.nbytes for v in owners}
    if sum(tables.values()) > _MOST_TABLE_BYTES // 4:
        return None
    if sum((_TABLE_BYTES | tables).values()) > _MOST_TABLE_BYTES:
        forget()
    _TABLE_BYTES.update(tables)
    # Silencing NumPy's warnings takes as long as a short kernel, and these functions give none.
    quiet = (np.concatenate, operator.getitem, library.binding()[0])
    functions = filter(callable, tape.constants.values())
    return replay if all(f in quiet for f in functions) else np.errstate(all="ignore")(replay)
