"""A batch of clips of different lengths in one array."""

import itertools
from collections.abc import Callable
from typing import Annotated, Any, Self, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from typing_extensions import TypeVar

from jaxdsp._core.dtypes import Array, ArrayLike, as_array, namespace
from jaxdsp._core.memory import aligned_copy, copy_numpy_arrays
from jaxdsp._core.recording import recorded_whole
from jaxdsp._runtime import plain
from jaxdsp._runtime.fork import check_not_forked

# With this many values in a clip, a slice for each is quicker than a mask.
_SHORTEST_SLICED = 2048


def with_rank(array: Array, rank: int) -> Array:
    """Appends axes of size 1, so that values for leading axes broadcast over the others."""
    return array if array.ndim == rank else array.reshape(array.shape + (1,) * (rank - array.ndim))


def valid_steps(lengths: Array, shape: tuple[int, ...]) -> Array:
    """A mask of the time steps before `lengths`, which broadcasts to `shape`."""
    steps = namespace(lengths).arange(shape[-1], dtype=np.int32)
    return steps[(None,) * (len(shape) - 1)] < with_rank(lengths, len(shape))


@recorded_whole
def with_padding(data: Array, lengths: Array, value: Any) -> Array:
    """A copy of `data` with `value` from each row's length on."""
    xp = namespace(data, lengths)
    if xp is jnp or lengths.size * _SHORTEST_SLICED > data.size:
        return xp.where(valid_steps(lengths, data.shape), data, value)
    result = aligned_copy(data)
    for clip, length in np.ndenumerate(np.broadcast_to(lengths, data.shape[: lengths.ndim])):
        result[(*clip, ..., slice(max(length, 0), None))] = value
    return result


def check_not_too_long(lengths: ArrayLike, shape: tuple[int, ...], name: str = "lengths") -> None:
    """Raises if concrete lengths pass the last axis."""
    if (longest := np.asarray(lengths).max(initial=0)) > shape[-1]:
        raise ValueError(
            f"{name} must be from 0 to {shape[-1]}, got {longest} for data {shape}. Time must be "
            "the last axis, so swap the axes of time-major data such as logits; and after a "
            "stride or a crop, the lengths must shrink too"
        )


def check_lengths_if_local(lengths: Array, shape: tuple[int, ...], name: str = "lengths") -> None:
    """`check_not_too_long`, unless that needs a traced value or would wait for an accelerator."""
    if shape and type(shape[-1]) is int and plain.is_local(lengths):
        check_not_too_long(lengths, shape, name)


@jax.tree_util.register_pytree_with_keys_class
class Padded:
    """Clips padded to one length, with the true length of each. It is a pytree.

    jaxdsp's functions treat each row as if it ended at its true length. They never read the
    padding, which may hold anything, and they return a `Padded` whose padding is zero.

    Args:
        data: Shape `(..., time)`.
        lengths: Integers whose shape is that of some leading axes of `data`: `()`, `(batch,)` and
            so on. A concrete length must be from 0 to `time`; a traced one is clamped to that.

    Example:
        >>> x = dsp.Padded(np.array([[1.0, 2.0, 0.0], [3.0, 4.0, 5.0]]), [2, 3])
        >>> x.map(jnp.square).unpad()
        [array([1., 4.], dtype=float32), array([ 9., 16., 25.], dtype=float32)]
    """

    __slots__ = ("data", "lengths")
    data: Array
    lengths: Array

    def __init__(self, data: ArrayLike, lengths: ArrayLike) -> None:
        data, lengths = as_array("data", data), as_array("lengths", lengths)
        if lengths.dtype.kind not in "iu" and lengths.size:
            raise TypeError(f"lengths must be integers, got dtype {lengths.dtype}")
        if lengths.ndim >= data.ndim or lengths.shape != data.shape[: lengths.ndim]:
            raise ValueError(
                "lengths must have the shape of some leading axes of data, before its time axis; "
                f"got lengths {lengths.shape} for data {data.shape}"
            )
        if not isinstance(lengths, jax.core.Tracer):
            check_not_too_long(concrete := np.asarray(lengths), data.shape)
            if (least := concrete.min(initial=0)) < 0:
                raise ValueError(f"lengths must be from 0 to {data.shape[-1]}, got {least}")
            if isinstance(lengths, np.ndarray):
                lengths = lengths.astype(np.int32)
        self.data, self.lengths = data, lengths

    @property
    def mask(self) -> jax.Array:
        """Booleans shaped like `data`, true on valid steps."""
        check_not_forked()
        check_lengths_if_local(self.lengths, shape := self.data.shape)
        if found := plain.numpy_views(self.lengths):
            return found.to_device(
                with_padding(np.ones(shape, bool), np.asarray(found.tree), False)
            )
        lengths = jnp.asarray(copy_numpy_arrays(self.lengths), np.int32)
        return jnp.broadcast_to(valid_steps(lengths, shape), shape)

    def map(self, elementwise_fn: Callable[[jax.Array], jax.Array]) -> "Padded":
        """Applies a function to the valid values.

        Args:
            elementwise_fn: A JAX function that keeps its argument's shape.

        Returns:
            A `Padded` of the same lengths, whose padding is zero.

        Example:
            >>> dsp.Padded(np.array([1.0, 4.0, -1.0]), 2).map(jnp.sqrt).data
            Array([1., 2., 0.], dtype=float32)
        """
        check_not_forked()
        # Padding is filled with ones, which are safe for log, sqrt and division, in their gradients
        # too.
        result = elementwise_fn(self._with_padding(self.data, 1))
        if jnp.shape(result) != self.data.shape:
            raise ValueError(
                f"elementwise_fn must keep the shape {self.data.shape}, got {jnp.shape(result)}"
            )
        return unchecked_padded(self._with_padding(result, 0), self.lengths)

    def _with_padding(self, data: Array, value: int) -> Any:
        filler = np.asarray(value, data.dtype)
        if found := plain.numpy_views((data, self.lengths)):
            check_not_too_long(found.tree[1], data.shape)
            with np.errstate(all="ignore"):
                return found.to_device(
                    with_padding(found.tree[0], np.asarray(found.tree[1]), filler)
                )
        return jnp.where(self.mask, copy_numpy_arrays(data), filler)

    def unpad(self) -> list[np.ndarray]:
        """Cuts each clip to its true length.

        Returns:
            One NumPy array for each entry of `lengths`, in row-major order.

        See Also:
            `pad_to_bucket` goes the other way.

        Example:
            >>> dsp.Padded(np.array([[1, 2], [3, 0]]), [2, 1]).unpad()
            [array([1, 2]), array([3])]
        """
        data, lengths = np.asarray(self.data), np.asarray(self.lengths)
        # A stream's output comes many times a second, and this is several times quicker.
        if not lengths.ndim and 0 <= (length := lengths.item()) <= data.shape[-1]:
            return [data[..., :length].copy()]
        check_not_too_long(lengths, data.shape)
        rows = itertools.product(*map(range, lengths.shape))
        return [data[row][..., : max(lengths.item(row), 0)].copy() for row in rows]

    def __repr__(self) -> str:
        return f"Padded(data={self.data!r}, lengths={self.lengths!r})"

    def __array__(self, *args: Any, **kwargs: Any) -> np.ndarray:
        raise TypeError("a Padded is not an array; use its .data, .map(fn) or .unpad()")

    def tree_flatten_with_keys(self) -> tuple[list[tuple[Any, Array]], None]:
        """Takes a `Padded` apart, for JAX."""
        return [
            (jax.tree_util.GetAttrKey(name), getattr(self, name)) for name in self.__slots__
        ], None

    def tree_flatten(self) -> tuple[tuple[Array, Array], None]:
        """Takes a `Padded` apart, for JAX."""
        return (self.data, self.lengths), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: tuple[Any, Any]) -> Self:
        """Rebuilds a `Padded` without checks, because JAX passes placeholders as leaves."""
        padded = object.__new__(cls)
        padded.data, padded.lengths = leaves
        return padded


Signal: TypeAlias = Padded | ArrayLike
# An array that goes with a signal and may be a `Padded` too, but that is not the signal itself.
Weights: TypeAlias = Annotated[Signal, "weights"]
# A signal that cannot be a `Padded`, because its time is not last or not evenly spaced.
UnpaddedSignal: TypeAlias = Annotated[ArrayLike, "signal"]
# A filter's state. Its values change from call to call as a signal's do, and an option's do not.
State: TypeAlias = Annotated[ArrayLike, "state"]
# `f(x: Kind | ArrayLike) -> Kind` gives a `Padded` for a `Padded`, and else a `jax.Array`.
Kind = TypeVar("Kind", bound=Padded | jax.Array, default=jax.Array)
# The same for `jaxdsp.signal`, whose result is NumPy's only if no argument at all is JAX's.
SignalKind = TypeVar("SignalKind", bound=Padded | Array, default=Array)
HostKind = TypeVar("HostKind", bound=Padded | np.ndarray, default=np.ndarray)


def unchecked_padded(data: Array, lengths: Array) -> Padded:
    """A `Padded` from parts that are sure to fit."""
    return Padded.tree_unflatten(None, (data, lengths))


jax.export.register_pytree_node_serialization(
    Padded,
    serialized_name="jaxdsp.Padded",
    serialize_auxdata=lambda _: b"",
    deserialize_auxdata=lambda _: None,
)
