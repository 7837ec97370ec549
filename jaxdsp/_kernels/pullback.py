"""Gives a kernel a reverse mode that is one call, from its operands and cotangents alone.

Left to itself, JAX would transpose a JVP rule step by step and store every intermediate. Here the
rule stays whole in a linear primitive, whose transpose is a second primitive that may be native.
Differentiating either again expands it into its definition, so every order works.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._kernels.kernel import Kernel, Native, Results, Table

Tangents = Sequence[Array | None]


def results_and_tangents_of(fn: Callable[..., Sequence[Array]]) -> Callable[..., Any]:
    """The JVP of `fn(*operands, **params)`, for the tangents that are not None."""

    def rule(operands: Sequence[Array], tangents: Tangents, **params: Any) -> Any:
        perturbed = [i for i, tangent in enumerate(tangents) if tangent is not None]

        def of_perturbed(*values: Array) -> Sequence[Array]:
            given = dict(zip(perturbed, values, strict=True))
            return fn(*(given.get(i, x) for i, x in enumerate(operands)), **params)

        return jax.jvp(
            of_perturbed, [operands[i] for i in perturbed], [tangents[i] for i in perturbed]
        )

    return rule


def jvp_of(fn: Callable[..., Sequence[Array]]) -> Callable[..., Sequence[Array]]:
    """The rule for `Kernel.def_tangents` that gives the tangents of `fn`."""
    both = results_and_tangents_of(fn)
    return lambda operands, tangents, *_, **params: both(operands, tangents, **params)[1]


def with_fused_vjp(
    kernel: Kernel,
    rule: Callable[..., Sequence[Array]],
    natives: Mapping[str, Native],
    rule_of_twin: Callable[..., Callable[..., Sequence[Array]]] = jvp_of,
) -> Callable[..., Sequence[Array]]:
    """Wraps a JVP rule.

    Args:
        kernel: The kernel that the rule belongs to.
        rule: `rule(operands, tangents, **params)`, made of differentiable steps.
        natives: For some platforms, a call that takes the operands and the cotangents, and gives
            each row's cotangent for some operands. Its parameters `count` and `perturbed` say how
            many operands there are, and which are wanted.
        rule_of_twin: Where there is no such call, this gives the rule that is transposed, from the
            platform's twin. It runs at lowering, so it has the twin's precision.
    """

    def push(
        by: Callable[..., Any],
        *arrays: Array,
        count: int,
        perturbed: tuple[int, ...],
        **params: Any,
    ) -> Sequence[Array]:
        given = dict(zip(perturbed, arrays[count:], strict=True))
        return by(arrays[:count], [given.get(i) for i in range(count)], **params)

    def pushed(*arrays: Any, count: int, perturbed: tuple[int, ...], **params: Any) -> Results:
        return kernel.results(*arrays[:count], **params)

    def pulled(*arrays: Any, perturbed: tuple[int, ...], **_: Any) -> Results:
        return [
            (arrays[i].shape[arrays[i].ndim - kernel.ranks[i] :], arrays[i].dtype)
            for i in perturbed
        ]

    def pull(by: Callable[..., Any], *arrays: Array, count: int, **params: Any) -> Sequence[Array]:
        batch = kernel.batch_shape(arrays)
        operands = [jnp.broadcast_to(x, batch + x.shape[len(batch) :]) for x in arrays]
        zeros = [jnp.zeros_like(operands[i]) for i in params["perturbed"]]
        _, vjp = jax.vjp(
            lambda *t: list(push(by, *operands[:count], *t, count=count, **params)), *zeros
        )
        return list(vjp(operands[count:]))

    forward, backward = functools.partial(push, rule), functools.partial(pull, rule)
    twins = {on: functools.partial(pull, rule_of_twin(fn)) for on, fn in kernel.twins.items()}
    table: Table = {**twins, **natives}
    tangent = Kernel(f"{kernel.name}_jvp", kernel.ranks, pushed, {"portable": forward})
    pullback = Kernel(f"{kernel.name}_vjp", kernel.ranks, pulled, table, wide=kernel.wide)
    tangent.def_tangents(jvp_of(forward))
    pullback.def_tangents(jvp_of(backward))

    def transpose_to(other: Kernel) -> Callable[..., list[Array | None]]:
        def transpose(
            cotangents: Sequence[Array], *arrays: Any, **params: Any
        ) -> list[Array | None]:
            operands = arrays[: params["count"]]
            return [None] * len(operands) + other.bind(*operands, *cotangents, **params)

        return transpose

    tangent.def_transpose(transpose_to(pullback))
    pullback.def_transpose(transpose_to(tangent))

    def fused_rule(operands: Sequence[Array], tangents: Tangents, *_: Any, **params: Any) -> Any:
        perturbed = tuple(i for i, t in enumerate(tangents) if t is not None)
        given = (t for t in tangents if t is not None)
        return tangent.bind(*operands, *given, count=len(operands), perturbed=perturbed, **params)

    return fused_rule
