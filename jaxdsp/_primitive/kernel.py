"""A kernel as a JAX primitive: its shapes, its rules, and the choice of an implementation.

Every operand is `(*batch, *core)`. All have the same number of batch axes, and each batch axis has
its full size or size 1, so that `vmap` and filter banks never copy a shared operand. Results have
the full batch shape.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jaxdsp._core import checks
from jaxdsp._core.dtypes import Array, real_dtype, standard_promotion
from jaxdsp._primitive.lowering import lower_jax, lower_native
from jaxdsp._primitive.sharding import result_type, vary_alike
from jaxdsp._runtime import JAX, NativeCall, NumpyRuntime, Runtime, library
from jaxdsp._runtime.compilation import Compiled, backend, check_cuda_is_usable

# The core shape and the type of each result.
Results = Sequence[tuple[tuple[int, ...], np.dtype]]
# Computes the results in JAX, from the operands and the static parameters. It may call kernels.
JaxImplementation = Callable[..., Sequence[Array]]


@dataclasses.dataclass(frozen=True)
class Native:
    """An implementation in C++.

    `describe` takes the operands' shapes and types, and the static parameters. Where it returns
    None, the platform runs plain JAX instead.
    """

    describe: Callable[..., NativeCall | None]

    @classmethod
    def named(cls, name: str, *options: str) -> "Native":
        """A kernel that needs no tables, and whose options are these static parameters."""
        return cls(lambda *_, **params: NativeCall(name, {key: params[key] for key in options}))

    def plan(self, batch: tuple[int, ...], *operands: Any, **params: Any) -> NativeCall | None:
        """The call for a program, whose results have these batch axes."""
        return self.describe(*operands, **params)

    def target(self, call: NativeCall) -> str:
        """The name by which XLA finds the handler."""
        return library.ffi_target(call.name)


# A TPU makes a double of two float32s, so it has only their range. It has no complex128 at all.
TPU_RANGE = np.float32
# The platforms on which each value of JAXDSP_BACKEND uses C++. The CUDA kernels are unproven on a
# card, so they are not the default.
_NATIVE_PLATFORMS = {"native": ("cpu",), "cuda": ("cpu", "cuda"), "portable": ()}


class Kernel:
    """An `Operation` that is a JAX primitive, with an implementation for each kind of hardware.

    Args:
        name: The primitive's name in jaxprs.
        ranks: The number of core axes of each operand.
        results: Gives the results' core shapes and types, from what `Native.describe` takes.
        reference: The definition, in plain JAX. It runs wherever nothing else does.
        uses_float64: Whether plain JAX may use float64, even where the caller has not enabled it.
        numpy: For a kernel with no C++, what the NumPy runtime calls, with its `runtime` added.
        **hardware: `cpu`, a `Native`; `cuda`, a `Cuda`; and `gpu` or `tpu`, functions in plain JAX
            that are faster there than the reference. NVIDIA's cards try `cuda` before `gpu`.
    """

    def __init__(
        self,
        name: str,
        ranks: Sequence[int],
        results: Callable[..., Results],
        reference: JaxImplementation,
        *,
        uses_float64: bool = False,
        numpy: JaxImplementation | None = None,
        **hardware: JaxImplementation | Native,
    ) -> None:
        self.name, self.ranks, self.results, self.uses_float64 = name, ranks, results, uses_float64
        self.natives = {on: f for on, f in hardware.items() if isinstance(f, Native)}
        self.in_jax = {on: f for on, f in hardware.items() if not isinstance(f, Native)}
        self.in_jax["reference"] = reference
        self.on_jax, self.on_numpy = self.bind, numpy or self._call_cpp
        self.primitive = primitive = Primitive(f"jaxdsp_{name}")
        self._jitted = Compiled(lambda *x, params: primitive.bind(*x, **dict(params)), ["params"])
        primitive.multiple_results = True
        primitive.def_impl(self._run_eagerly)
        primitive.def_abstract_eval(self._result_types)
        batching.primitive_batchers[primitive] = self._batch
        mlir.register_lowering(primitive, functools.partial(self._lower, "reference"))
        # Platforms that share the reference share one copy of it in an exported program.
        # JAX takes "gpu" to include "cuda", so that must be registered after it.
        for platform in filter(hardware.__contains__, ("cpu", "gpu", "cuda", "tpu")):
            mlir.register_lowering(primitive, functools.partial(self._lower, platform), platform)

    def __call__(self, *operands: Array, runtime: Runtime = JAX, **params: Any) -> list[Array]:
        """Runs the kernel on operands whose leading axes broadcast as in NumPy."""
        ranks = [x.ndim - core for x, core in zip(operands, self.ranks, strict=False)]
        if (most := max(ranks)) > min(ranks):
            operands = tuple(
                x if rank == most else x.reshape((1,) * (most - rank) + x.shape)
                for x, rank in zip(operands, ranks, strict=True)
            )
        return runtime.call(self, operands, params)

    def _call_cpp(self, *operands: Array, runtime: NumpyRuntime, **params: Any) -> list[Array]:
        call = self.natives["cpu"].describe(*operands, **params)
        assert call is not None
        batch = self.batch_shape(operands) if operands[0].ndim > self.ranks[0] else ()
        wanted = [(batch + core, dtype) for core, dtype in self.results(*operands, **params)]
        return runtime.run_native(call, operands, wanted)

    def bind(self, *operands: Array, **params: Any) -> list[Array]:
        """Runs the kernel under JAX, on operands that have the same number of batch axes."""
        return self.primitive.bind(*vary_alike(*operands), **params)

    def batch_shape(self, operands: Sequence[Any]) -> tuple[int, ...]:
        """The broadcast of the operands' batch axes."""
        rank = operands[0].ndim - self.ranks[0]
        return jax.lax.broadcast_shapes(*(x.shape[:rank] for x in operands))

    def jax_implementation(self, platform: str) -> JaxImplementation:
        """What a platform runs in plain JAX."""
        return self.in_jax.get("gpu" if platform == "cuda" else platform, self.in_jax["reference"])

    def native_implementation(self, platform: str) -> Native | None:
        """The C++ that a platform tries first, if JAXDSP_BACKEND allows it."""
        return self.natives.get(platform) if platform in _NATIVE_PLATFORMS[backend()] else None

    def def_jvp(self, rule: Callable[..., tuple[Sequence[Array], Sequence[Array]]]) -> None:
        """Sets `rule(operands, tangents, **params)`, which gives the results and their tangents.

        A tangent that is zero arrives as None.
        """

        @standard_promotion
        def jvp(operands: Sequence[Array], tangents: Sequence[Any], **params: Any) -> Any:
            given = [None if isinstance(t, ad.Zero) else t for t in tangents]
            return tuple(map(list, rule(operands, given, **params)))

        ad.primitive_jvps[self.primitive] = jvp

    def def_tangents(self, rule: Callable[..., Sequence[Array]]) -> None:
        """Sets `rule(operands, tangents, results, **params)`, which gives only the tangents."""

        def jvp(operands: Sequence[Array], tangents: Sequence[Any], **params: Any) -> Any:
            results = self.bind(*operands, **params)
            return results, rule(operands, tangents, results, **params)

        self.def_jvp(jvp)

    def def_linear(self) -> None:
        """Declares that the kernel is linear in its first operand, and that no other varies."""
        self.def_tangents(lambda x, dx, _, **params: self.bind(dx[0], *x[1:], **params))

    def def_transpose(self, rule: Callable[..., Sequence[Array | None]]) -> None:
        """Sets the transpose: `rule(cotangents, *operands, **params)`.

        A linear operand arrives as a `jax.ShapeDtypeStruct`. The rule returns cotangents for the
        first operands, of the full batch shape; shared axes are summed here.
        """

        @standard_promotion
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

    def _run_eagerly(self, *operands: Array, **params: Any) -> list[Array]:
        # On a NaN, JAX would run the kernel again outside `jit`, which leads back here.
        with jax.disable_jit(False), jax.debug_nans(False), jax.debug_infs(False):
            results = self._jitted(*operands, params=tuple(params.items()))
        for value, is_value in (("nan", np.isnan), ("inf", np.isinf)):
            if jax.config.values[f"jax_debug_{value}s"] and any(is_value(y).any() for y in results):
                raise FloatingPointError(f"invalid value ({value}) encountered in {self.primitive}")
        return results

    def _result_types(self, *operands: Any, **params: Any) -> list[Any]:
        batch = self.batch_shape(operands)
        return [
            result_type(operands, len(batch), checks.result_shape(batch + core), dtype)
            for core, dtype in self.results(*operands, **params)
        ]

    def _batch(self, operands: Sequence[Array], axes: Sequence[Any], **params: Any) -> Any:
        batched = [
            x[None] if axis is None else jnp.moveaxis(x, axis, 0)
            for x, axis in zip(operands, axes, strict=True)
        ]
        results = self.bind(*batched, **params)
        return results, [0] * len(results)

    def _lower(self, platform: str, ctx: Any, *values: Any, **params: Any) -> Any:
        if platform == "cpu":
            check_cuda_is_usable()
        native, batch = self.native_implementation(platform), self.batch_shape(ctx.avals_in)
        if native and (call := native.plan(batch, *ctx.avals_in, **params)):
            return lower_native(native.target(call), call, batch, ctx, values)
        in_jax = functools.partial(self.jax_implementation(platform), **params)
        return lower_jax(in_jax, self.uses_float64, ctx, values)


def one_signal(x: Any, *_: Any, size: int | None = None, **__: Any) -> Results:
    """The result of most kernels: real, and as long as the first operand unless given a `size`."""
    return [((x.shape[-1] if size is None else size,), real_dtype(x.dtype))]


def like_first_operand(x: Any, *_: Any, **__: Any) -> Results:
    """One result with the first operand's length and type, which may be complex."""
    return [(x.shape[-1:], x.dtype)]


def for_each_row(row: JaxImplementation, ranks: Sequence[int]) -> JaxImplementation:
    """Maps an implementation for one row, whose operands have these ranks, over the batch axes."""

    def batched(*operands: Array, **params: Any) -> list[Array]:
        rank, fn = operands[0].ndim - ranks[0], functools.partial(row, **params)
        batch = jax.lax.broadcast_shapes(*(x.shape[:rank] for x in operands))
        for _ in batch:
            fn = jax.vmap(fn)  # type: ignore[assignment]
        return list(fn(*(jnp.broadcast_to(x, batch + x.shape[rank:]) for x in operands)))

    return batched


def is_linear(operand: Any) -> bool:
    """Whether a transpose rule is asked for this operand's cotangent."""
    return isinstance(operand, jax.ShapeDtypeStruct)


def _sum_to(array: Any, shape: tuple[int, ...]) -> Array:
    shared = tuple(axis for axis, size in enumerate(shape) if size != array.shape[axis])
    return array.sum(shared, keepdims=True) if shared else array
