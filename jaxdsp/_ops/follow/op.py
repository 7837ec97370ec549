"""The kernel, its shapes and its derivative rules."""

import functools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._ops.allpole.op import allpole
from jaxdsp._ops.follow import reference
from jaxdsp._ops.follow.reference import previous_levels
from jaxdsp._ops.scan import BLOCK, GPU_BLOCK
from jaxdsp._primitive import Cuda, Kernel, Native, Tangents, jvp_of, one_signal
from jaxdsp._runtime import Runtime


def follow(x: Array, attack: Array, release: Array, start: Array, runtime: Runtime) -> Array:
    """Runs the follower from y[-1] = `start`. That and the poles broadcast with the rows of `x`."""
    return _KERNEL(x, attack, release, start, runtime=runtime)[0]


def _follow_with_decisions(
    x: Array, rising: Array, attack: Array, release: Array, start: Array
) -> Array:
    pole = jnp.where(rising, attack[..., None], release[..., None])
    carried = jnp.where(jnp.arange(x.shape[-1]) == 0, pole * start[..., None], 0)
    return allpole((1 - pole) * x + carried, -pole[..., None, :])


def _tangents(operands: Sequence[Array], tangents: Tangents, results: Sequence[Array]) -> Any:
    rising = operands[0] > previous_levels(results[0], operands[3])
    return jvp_of(lambda x, *rest: [_follow_with_decisions(x, rising, *rest)])(operands, tangents)


_KERNEL = Kernel(
    "follow",
    (1, 0, 0, 0),
    one_signal,
    functools.partial(reference.follow_in_blocks, BLOCK),
    cpu=Native.named("follow"),
    gpu=functools.partial(reference.follow_in_blocks, GPU_BLOCK),
    cuda=Cuda.named("follow"),
    uses_float64=True,
)
_KERNEL.def_tangents(_tangents)
