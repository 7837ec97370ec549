"""A pytree as one array for each type, since every array in a state adds to the cost of a call."""

import dataclasses
import math
from typing import Any, NamedTuple

import jax

from jaxdsp._core.dtypes import Array, namespace


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class _Contents:
    structure: Any
    leaves: tuple[tuple[str, tuple[int, ...]], ...]  # The type and shape of each.


class Packed(NamedTuple):
    """A packed pytree, which is itself a pytree."""

    contents: _Contents
    arrays: dict[str, Array]

    @classmethod
    def pack(cls, tree: Any) -> "Packed":
        """Packs NumPy or traced arrays."""
        leaves, structure = jax.tree.flatten(tree)
        groups: dict[str, list[Array]] = {}
        for leaf in leaves:
            groups.setdefault(leaf.dtype.name, []).append(leaf.reshape(-1))
        contents = _Contents(structure, tuple((leaf.dtype.name, leaf.shape) for leaf in leaves))
        return cls(contents, {kind: namespace(g).concatenate(g) for kind, g in groups.items()})

    def unpack(self) -> Any:
        """The original pytree."""
        rest, leaves = dict(self.arrays), []
        for kind, shape in self.contents.leaves:
            size = math.prod(shape)
            leaves.append(rest[kind][:size].reshape(shape))
            rest[kind] = rest[kind][size:]
        return jax.tree.unflatten(self.contents.structure, leaves)
