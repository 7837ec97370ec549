"""What a body computes with: JAX, or NumPy and the native kernels. It travels in the `Track`."""

from types import ModuleType
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np


class Runtime(NamedTuple):
    """The host with this many threads for the kernels, or JAX for 0."""

    threads: int

    @property
    def xp(self) -> ModuleType:
        """Its array namespace."""
        return np if self.threads else jnp


JAX = Runtime(0)
