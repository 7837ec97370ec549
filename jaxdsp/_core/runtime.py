"""What a body computes with: JAX, or NumPy and the native kernels. It travels in the `Track`."""

from types import ModuleType
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

T = TypeVar("T")


class Runtime(NamedTuple):
    """Where a call is computed.

    Attributes:
        threads: The host with this many threads for the kernels, or JAX for 0.
        rounds_results: Whether the call is in double precision, and its results are single.
    """

    threads: int
    rounds_results: bool = False

    @property
    def xp(self) -> ModuleType:
        """Its array namespace."""
        return np if self.threads else jnp

    def stop_gradient(self, array: T) -> T:
        """The same values, as a constant to differentiation."""
        return array if self.threads else jax.lax.stop_gradient(array)


JAX = Runtime(0)
