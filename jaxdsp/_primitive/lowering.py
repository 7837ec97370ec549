"""Turns an implementation of a kernel into StableHLO."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import mlir

from jaxdsp._core.dtypes import Array, standard_promotion
from jaxdsp._primitive.sharding import split_operands
from jaxdsp._runtime import NativeCall, jax_compat


def lower_jax(
    fn: Callable[..., Sequence[Array]], uses_float64: bool, ctx: Any, values: Sequence[Any]
) -> Any:
    """Traces plain JAX. Float64 exists only in here, so it never shows in a caller's jaxpr."""

    @standard_promotion
    def compute(*operands: Array) -> list[Array]:
        if all(0 in result.shape for result in ctx.avals_out):
            return [jnp.zeros(result.shape, result.dtype) for result in ctx.avals_out]
        results = zip(fn(*operands), ctx.avals_out, strict=True)
        return [jnp.broadcast_to(x, result.shape) for x, result in results]

    if not uses_float64 or jax.config.values["jax_enable_x64"]:
        return _lower(compute, ctx, values)
    with jax.enable_x64():
        return _lower(compute, jax_compat.context_for_x64(ctx), values)


def lower_native(
    target: str, call: NativeCall, batch: tuple[int, ...], ctx: Any, values: Sequence[Any]
) -> Any:
    """Emits a custom call, which the compiler may split along its batch axes."""
    values = [*values, *map(mlir.ir_constant, call.tables)]
    types, attributes = [*ctx.avals_in, *_bare_types(call.tables)], {}
    scratch = (jax.core.ShapedArray(batch + core, np.dtype(dtype)) for core, dtype in call.scratch)
    results = [*ctx.avals_out, *scratch]
    if split := split_operands(ctx, call.tables, batch):

        def spread(*arrays: Array) -> list[Array]:
            return [jnp.broadcast_to(x, t.shape) for x, t in zip(arrays, split, strict=True)]

        values = _lower(spread, ctx.replace(avals_in=types, avals_out=split), values)
        types, attributes = split, jax_compat.batch_sharding_attributes(split, results, batch)
    options = {name: np.float64(value) for name, value in call.options.items()}
    aliases = {0: 0} if call.in_place and types[0].shape == results[0].shape else {}
    rule = jax.ffi.ffi_lowering(target, operand_output_aliases=aliases, extra_attributes=attributes)
    found = rule(ctx.replace(avals_in=types, avals_out=results), *values, **options)
    return list(found)[: len(ctx.avals_out)]


def _lower(fn: Callable[..., Sequence[Array]], ctx: Any, values: Sequence[Any]) -> Any:
    # Bare types spare every implementation the bookkeeping of how values vary across a mesh.
    bare = ctx.replace(avals_in=_bare_types(ctx.avals_in), avals_out=_bare_types(ctx.avals_out))
    return mlir.lower_fun(fn, multiple_results=True)(bare, *values)


def _bare_types(arrays: Sequence[Any]) -> list[jax.core.ShapedArray]:
    return [jax.core.ShapedArray(x.shape, x.dtype) for x in arrays]
