"""What all kernels share: shapes, batching, and the choice of path at lowering.

Every operand is `(*batch, *core)`. All have the same number of batch axes, and each batch axis has
its full size or size 1, so that `vmap` and filter banks never copy a shared operand. Results have
the full batch shape.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import ad, batching, mlir

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array
from jaxdsp._core.runtime import host_threads
from jaxdsp._kernels import host_call, library
from jaxdsp._kernels.partitioning import partitions, row_attributes, splittable_shape

# The core shape and the type of each result.
Results = Sequence[tuple[tuple[int, ...], np.dtype]]


class NativeCall(NamedTuple):
    """A C++ kernel's name, its options, and constant tables to pass after the operands."""

    name: str
    options: dict[str, float]
    tables: Sequence[np.ndarray] = ()


class Kernel:
    """A JAX primitive that is a native call on the CPU and `portable` elsewhere.

    The three functions take the operands (arrays, or only their shapes and types) and the static
    parameters. `native` returns None where `portable`, which may call other kernels, should be
    used on the CPU as well.

    Args:
        name: The primitive's name in jaxprs.
        ranks: The number of core axes of each operand.
        results: Gives the results' core shapes and types.
        portable: Computes the results in JAX.
        native: Describes the native call.
        forms: What replaces `portable` on a "gpu" or a "tpu".
        wide: Whether these twins may use float64, even where JAX's setting forbids it to users.
    """

    def __init__(
        self,
        name: str,
        ranks: Sequence[int],
        results: Callable[..., Results],
        portable: Callable[..., Sequence[Array]],
        native: Callable[..., NativeCall | None],
        *,
        forms: Mapping[str, Callable[..., Sequence[Array]]] | None = None,
        wide: bool = False,
    ) -> None:
        self.name, self.ranks, self.results = name, ranks, results
        self.portable, self.native = portable, native
        self.forms, self.wide = forms or {}, wide
        self.primitive = primitive = Primitive(f"jaxdsp_{name}")
        primitive.multiple_results = True
        primitive.def_impl(self._run_eagerly)
        primitive.def_abstract_eval(self._result_types)
        batching.primitive_batchers[primitive] = self._batch
        mlir.register_lowering(primitive, functools.partial(self._lower_portable, "other"))
        for platform in ("gpu", "tpu"):
            lower = functools.partial(self._lower_portable, platform)
            mlir.register_lowering(primitive, lower, platform=platform)
        mlir.register_lowering(primitive, self._lower_cpu, platform="cpu")

    def __call__(self, *operands: Array, **params: Any) -> list[Array]:
        """Runs the kernel on operands whose leading axes broadcast as in NumPy."""
        ranks = [x.ndim - core for x, core in zip(operands, self.ranks, strict=False)]
        aligned = [
            x if rank == max(ranks) else x.reshape((1,) * (max(ranks) - rank) + x.shape)
            for x, rank in zip(operands, ranks, strict=True)
        ]
        return self.bind(*aligned, **params)

    def bind(self, *operands: Array, **params: Any) -> list[Array]:
        """Runs the kernel on operands that have the same number of batch axes."""
        if threads := host_threads.get():
            return self._run_on_host(operands, threads, params)
        return self.primitive.bind(*varying_alike(*operands), **params)

    def batch_shape(self, operands: Sequence[Any]) -> tuple[int, ...]:
        """The broadcast of the operands' batch axes."""
        rank = operands[0].ndim - self.ranks[0]
        return np.broadcast_shapes(*(x.shape[:rank] for x in operands))

    def twin(self, platform: str) -> Callable[..., Sequence[Array]]:
        """The computation in JAX that a platform is given."""
        return self.forms.get(platform, self.portable)

    def def_tangents(self, rule: Callable[..., Sequence[Array]]) -> None:
        """Sets the JVP: `rule(operands, tangents, results, **params)`, with None for zero."""

        def jvp(operands: Sequence[Array], tangents: Sequence[Any], **params: Any) -> Any:
            results = self.bind(*operands, **params)
            given = [None if isinstance(t, ad.Zero) else t for t in tangents]
            return results, list(rule(operands, given, results, **params))

        ad.primitive_jvps[self.primitive] = jvp

    def def_transpose(self, rule: Callable[..., Sequence[Array | None]]) -> None:
        """Sets the transpose: `rule(cotangents, *operands, **params)`.

        A linear operand arrives as a `jax.ShapeDtypeStruct`. The rule returns cotangents for the
        first operands, of the full batch shape; shared axes are summed here.
        """

        def transpose(cotangents: Sequence[Any], *operands: Any, **params: Any) -> list[Any]:
            given = [
                jax.ShapeDtypeStruct(x.aval.shape, x.aval.dtype) if ad.is_undefined_primal(x) else x
                for x in operands
            ]
            found = rule([ad.instantiate_zeros(c) for c in cotangents], *given, **params)
            return [
                _sum_to(found[i], x.shape) if is_linear(x) else None for i, x in enumerate(given)
            ]

        ad.primitive_transposes[self.primitive] = transpose

    def _run_on_host(
        self, operands: Sequence[Array], threads: int, params: dict[str, Any]
    ) -> list[Array]:
        batch, call = self.batch_shape(operands), self.native(*operands, **params)
        assert call is not None
        results = [
            np.empty(checks.result_shape(batch + core), dtype)
            for core, dtype in self.results(*operands, **params)
        ]
        host_call.run(call.name, call.options, [*operands, *call.tables], results, threads)
        return results

    def _run_eagerly(self, *operands: Array, **params: Any) -> list[Array]:
        with jax.disable_jit(False):
            return _compiled_bind(self.primitive, tuple(params.items()), *operands)

    def _result_types(self, *operands: Any, **params: Any) -> list[Any]:
        batch = self.batch_shape(operands)
        # Explicit sharding of batch axes carries over to the results.
        first = max(operands, key=lambda x: any(x.sharding.spec[: len(batch)]))
        types = []
        for core, dtype in self.results(*operands, **params):
            checks.result_shape(batch + core)
            spec = jax.P(*first.sharding.spec[: len(batch)], *[None] * len(core))
            sharding = first.sharding.update(spec=spec)
            types.append(
                first.update(shape=batch + core, dtype=dtype, weak_type=False, sharding=sharding)
            )
        return types

    def _batch(self, operands: Sequence[Array], axes: Sequence[Any], **params: Any) -> Any:
        moved = [
            x[None] if axis is None else jnp.moveaxis(x, axis, 0)
            for x, axis in zip(operands, axes, strict=True)
        ]
        results = self.bind(*moved, **params)
        return results, [0] * len(results)

    def _lower_portable(self, platform: str, ctx: Any, *values: Any, **params: Any) -> Any:
        def compute(*operands: Array) -> list[Array]:
            if all(0 in result.shape for result in ctx.avals_out):
                return [jnp.zeros(result.shape, result.dtype) for result in ctx.avals_out]
            results = self.twin(platform)(*operands, **params)
            return [
                jnp.broadcast_to(x, result.shape)
                for x, result in zip(results, ctx.avals_out, strict=True)
            ]

        if not self.wide or jax.config.values["jax_enable_x64"]:
            return _lower(compute, ctx, values)
        with jax.enable_x64():
            return _lower(compute, _widened(ctx), values)

    def _lower_cpu(self, ctx: Any, *values: Any, **params: Any) -> Any:
        call = self.native(*ctx.avals_in, **params) if library.backend() == "native" else None
        if call is None:
            return self._lower_portable("cpu", ctx, *values, **params)
        values += tuple(map(mlir.ir_constant, call.tables))
        types, attributes = [*ctx.avals_in, *_bare(call.tables)], {}
        if (devices := partitions(ctx)) > 1 and math.prod(
            batch := self.batch_shape(ctx.avals_in)
        ) > 1:
            shapes = [x.shape for x in ctx.avals_in] + [
                (1,) * len(batch) + t.shape for t in call.tables
            ]
            wide = [
                jax.core.ShapedArray(splittable_shape(shape, batch, devices), x.dtype)
                for shape, x in zip(shapes, types, strict=True)
            ]

            def widen(*arrays: Array) -> list[Array]:
                return [jnp.broadcast_to(x, t.shape) for x, t in zip(arrays, wide, strict=True)]

            values = _lower(widen, ctx.replace(avals_in=types, avals_out=wide), values)
            types, attributes = wide, row_attributes(wide, ctx.avals_out, batch)
        options = {name: np.float64(value) for name, value in call.options.items()}
        rule = jax.ffi.ffi_lowering(library.ffi_target(call.name), extra_attributes=attributes)
        return rule(ctx.replace(avals_in=types), *values, **options)


def is_linear(operand: Any) -> bool:
    """Whether a transpose rule is asked for this operand's cotangent."""
    return isinstance(operand, jax.ShapeDtypeStruct)


def varying_alike(*arrays: Array) -> list[Array]:
    """Under `shard_map`, marks all arrays as varying over every mesh axis that any does."""
    varying = [jax.typeof(x).manual_axis_type.varying for x in arrays]
    union = frozenset().union(*varying)
    return [
        x if own == union else jax.lax.pcast(x, tuple(union - own), to="varying")
        for x, own in zip(arrays, varying, strict=True)
    ]


@functools.partial(jax.jit, static_argnums=(0, 1))
def _compiled_bind(primitive: Primitive, params: Any, *operands: Array) -> list[Array]:
    return primitive.bind(*operands, **dict(params))


def _lower(fn: Callable[..., Sequence[Array]], ctx: Any, values: Sequence[Any]) -> Any:
    # Bare types spare every twin the bookkeeping of how values vary across a mesh.
    bare = ctx.replace(avals_in=_bare(ctx.avals_in), avals_out=_bare(ctx.avals_out))
    return mlir.lower_fun(fn, multiple_results=True)(bare, *values)


def _widened(ctx: Any) -> Any:
    """An export passes its platform and its symbolic sizes to every function, as default integers.

    Those are int64 within a wide twin, so it cannot share functions with the rest of the module.
    """
    if not ctx.dim_var_values:
        return ctx
    int64 = mlir.ir.RankedTensorType.get((), mlir.ir.IntegerType.get_signless(64))
    return ctx.replace(
        dim_var_values=tuple(stablehlo.convert(int64, value) for value in ctx.dim_var_values),
        module_context=ctx.module_context.replace(lowering_cache={}, cached_primitive_lowerings={}),
    )


def _bare(arrays: Sequence[Any]) -> list[jax.core.ShapedArray]:
    return [jax.core.ShapedArray(x.shape, x.dtype) for x in arrays]


def _sum_to(array: Array, shape: tuple[int, ...]) -> Array:
    shared = tuple(axis for axis, size in enumerate(shape) if size != array.shape[axis])
    return array.sum(shared, keepdims=True) if shared else array
