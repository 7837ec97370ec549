"""What wraps a public function: it picks the runtime for NumPy arguments, and replays calls."""

import functools
import inspect
import itertools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, cast, get_args

import jax
import numpy as np

from jaxdsp._boundary.calls import OnNumpy
from jaxdsp._boundary.padded import Kind, Padded, SignalKind, State, UnpaddedSignal
from jaxdsp._runtime import NumpyRuntime, plain
from jaxdsp._runtime.compilation import backend, backend_key
from jaxdsp._runtime.replay import REPLAYS, Arguments, NoKey, call_and_count, option_key

# With a `ParamSpec`, checkers would forget the default of a function's `SignalKind`.
F = TypeVar("F", bound=Callable[..., Any])

_PLAIN_TYPES = frozenset({np.ndarray, float, int, bool, str, type(None)})
# A parameter is a signal if its annotation includes one of these.
_SIGNAL_TYPES = Padded, Kind, SignalKind, UnpaddedSignal, Sequence[Kind]  # type: ignore[valid-type]


def replayable(fn: F) -> F:
    """Has a function's plain calls checked and planned only once for each set of options."""
    entry = Entry(fn)

    @functools.wraps(fn)
    def public(*args: Any, **kwargs: Any) -> Any:
        if settings := plain.settings_of_plain_calls():
            return entry.call(None, settings, args, kwargs)
        return fn(*args, **kwargs)

    return cast(F, public)


def answers_in_kind(fn: F) -> F:
    """Makes `fn` give NumPy arrays in full precision, unless one of its arguments is JAX's."""
    entry = Entry(fn)

    @functools.wraps(fn)
    def in_kind(*args: Any, **kwargs: Any) -> Any:
        given = (*args, *kwargs.values())
        if not _PLAIN_TYPES.issuperset(map(type, given)) and any(map(_chooses_a_runtime, given)):
            return fn(*args, **kwargs)
        if backend_key() is None or backend() != "portable":
            runtime = plain.runtime_on_all_cores()
            return entry.call(runtime, runtime.threads, args, kwargs)
        with jax.core.eval_context(), jax.enable_x64():
            return jax.tree.map(np.array, fn(*args, **kwargs))

    return cast(F, in_kind)


def _chooses_a_runtime(argument: Any) -> bool:
    """Whether it holds an array of JAX's, or comes from `jaxdsp.host`."""
    if isinstance(argument, OnNumpy | jax.Array):
        return True
    return any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(argument))


class Entry:
    """A public function, and which of its parameters take signals and states.

    Attributes:
        signature: The function's.
        signals: The position and the name of each signal in turn.
    """

    def __init__(self, fn: Callable[..., Any]) -> None:
        self._fn, self.signature = fn, inspect.signature(fn)
        self.signals = _places_of(self.signature, *_SIGNAL_TYPES)
        self._data = frozenset(self.signals + _places_of(self.signature, State))

    def call(
        self, runtime: NumpyRuntime | None, settings: Hashable, args: Any, kwargs: dict[str, Any]
    ) -> Any:
        """Calls it on that runtime, or with None as a plain call; or replays such a call.

        `settings` must tell apart all else that the result depends on, beside the arguments.
        """
        parts, arrays = [self, settings], {}
        try:
            for place, value in itertools.chain(enumerate(args), kwargs.items()):
                if value is None or place not in self._data:
                    parts += place, option_key(value)
                else:
                    arrays[place] = x = (
                        value if type(value) is np.ndarray else _view(value, runtime)
                    )
                    parts += place, x.shape, x.strides, x.dtype
        except NoKey:
            arrays = {}
        if arrays and callable(replay := REPLAYS.get(key := tuple(parts))):
            return replay(*arrays.values())
        given = dict(enumerate(args)) | kwargs
        compute = functools.partial(self.compute, runtime, len(args))
        return call_and_count(key, compute, given, arrays) if arrays else compute(given)

    def compute(self, runtime: NumpyRuntime | None, positional: int, given: Arguments) -> Any:
        """Calls it, with no replay. With a runtime, its first signal is marked `OnNumpy`."""
        kwargs: Any = dict(given)
        for place in self.signals:
            if runtime and given.get(place) is not None:
                kwargs[place] = OnNumpy(given[place], runtime)
                break
        return self._fn(*[kwargs.pop(i) for i in range(positional)], **kwargs)


def _view(signal: Any, runtime: NumpyRuntime | None) -> np.ndarray:
    """The values of a JAX array, where a plain call treats it just as it would those."""
    if runtime is None and isinstance(signal, jax.Array) and plain.is_like_numpy(signal):
        return np.asarray(signal)
    raise NoKey


def _places_of(signature: inspect.Signature, *types: Any) -> list[int | str]:
    """The position and the name of each parameter whose annotation includes one of the types."""
    places: list[int | str] = []
    for i, parameter in enumerate(signature.parameters.values()):
        if any(t in types for t in (parameter.annotation, *get_args(parameter.annotation))):
            places += i, parameter.name
    return places
