"""Derives a kernel's JVP rule from a definition in JAX, and fuses its reverse mode."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from jaxdsp._core.dtypes import Array
from jaxdsp._primitive.kernel import Kernel, Native, Results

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
    rule_for: Callable[..., Callable[..., Sequence[Array]]] = jvp_of,
) -> Callable[..., Sequence[Array]]:
    """Wraps a JVP rule so that reverse mode is one call, from the operands and cotangents alone.

    Left to itself, JAX would transpose the rule step by step and store every intermediate. Here the
    rule stays whole in a linear primitive, whose transpose is a second primitive that may be C++.
    Differentiating either again expands it into its definition, so every order works.

    Args:
        kernel: The kernel that the rule belongs to.
        rule: `rule(operands, tangents, **params)`, made of differentiable steps.
        natives: For some platforms, a call that takes the operands and the cotangents, and gives
            each row's cotangent for some operands. Its parameters `count` and `perturbed` say how
            many operands there are, and which are wanted.
        rule_for: Where there is no such call, this gives the rule that is transposed, from the
            platform's implementation in JAX. It runs at lowering, and so may use float64 too.
    """

    def push_forward(
        jvp: Callable[..., Any],
        *arrays: Array,
        count: int,
        perturbed: tuple[int, ...],
        **params: Any,
    ) -> Sequence[Array]:
        given = dict(zip(perturbed, arrays[count:], strict=True))
        return jvp(arrays[:count], [given.get(i) for i in range(count)], **params)

    def tangent_types(
        *arrays: Any, count: int, perturbed: tuple[int, ...], **params: Any
    ) -> Results:
        return kernel.results(*arrays[:count], **params)

    def cotangent_types(*arrays: Any, perturbed: tuple[int, ...], **_: Any) -> Results:
        return [
            (arrays[i].shape[arrays[i].ndim - kernel.ranks[i] :], arrays[i].dtype)
            for i in perturbed
        ]

    def pull_back(
        jvp: Callable[..., Any], *arrays: Array, count: int, **params: Any
    ) -> Sequence[Array]:
        batch = kernel.batch_shape(arrays)
        operands = [jnp.broadcast_to(x, batch + x.shape[len(batch) :]) for x in arrays]
        zeros = [jnp.zeros_like(operands[i]) for i in params["perturbed"]]
        _, vjp = jax.vjp(
            lambda *t: list(push_forward(jvp, *operands[:count], *t, count=count, **params)), *zeros
        )
        return list(vjp(operands[count:]))

    forward, backward = functools.partial(push_forward, rule), functools.partial(pull_back, rule)
    in_jax = {on: functools.partial(pull_back, rule_for(fn)) for on, fn in kernel.in_jax.items()}
    forms: dict[str, Any] = {**in_jax, **natives, "uses_float64": kernel.uses_float64}
    tangent = Kernel(
        f"{kernel.name}_jvp", kernel.ranks, tangent_types, forward, uses_float64=kernel.uses_float64
    )
    pullback = Kernel(f"{kernel.name}_vjp", kernel.ranks, cotangent_types, **forms)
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
