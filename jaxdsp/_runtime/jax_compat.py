"""Everything that leans on what JAX does not promise. Each function says why it must.

tests/runtime/test_jax_compat.py has a test for each, which names it when a new JAX breaks it. None
can then give a wrong result: each says what happens instead.
"""

import functools
import gc
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jaxlib
import numpy as np
from jax.extend.backend import get_default_device
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

# What JAX raises when a name is gone, or a function takes other arguments.
_CHANGED = AttributeError, TypeError, KeyError


class _NeverEqual(int):
    """The same number to whatever reads it, but a new one to whatever compares it."""

    def __eq__(self, other: object) -> bool:
        return False


def backends_have_started() -> bool:
    """Whether JAX has started its threads, which a forked child would lack.

    JAX has no public query for this, but once started it refuses a new number of devices. If that
    changes, the answer is False, and a child gets JAX's own warning in place of our error.
    """
    try:
        devices = jax.config.values["jax_num_cpu_devices"]
        jax.config.update("jax_num_cpu_devices", _NeverEqual(devices))
    except (RuntimeError, *_CHANGED) as refusal:
        return isinstance(refusal, RuntimeError)
    jax.config.update("jax_num_cpu_devices", devices)
    return False


def unhook_from_garbage_collector() -> list[Callable[..., object]]:
    """Takes JAX's callbacks out of `gc.callbacks`, and returns them.

    They take a lock of XLA's, which a forked child inherits from any thread that held it. If they
    can no longer be found, such a child may hang at its first collection.
    """
    found = [fn for fn in gc.callbacks if str(getattr(fn, "__module__", "")).startswith("jax.")]
    gc.callbacks[:] = [fn for fn in gc.callbacks if fn not in found]
    return found


def is_under_jit() -> bool:
    """Whether the caller is under `jit`, `scan` or the like, and not merely `grad` or `vmap`.

    JAX has no public query for this, but only there is arithmetic on a constant traced. The answer
    only chooses between two programs that give the same result.
    """
    with jax.transfer_guard_host_to_device("allow"):
        return isinstance(jax.lax.neg(np.int32(0)), jax.core.Tracer)


def put_on_default_device(array: np.ndarray) -> jax.Array:
    """`jax.device_put`, without the five sixths of its time that go on reading its arguments.

    That is more than a short kernel takes. If the shortcut breaks, `jax.device_put` is used.
    """
    return _put_directly(array) if can_put_directly() else jax.device_put(array)


def _put_directly(array: np.ndarray) -> Any:
    config: Any = jax.config
    aval, sharding, devices = _placement(
        array.shape, array.dtype, get_default_device(), config.jax_enable_x64
    )
    return jaxlib.xla_client.batched_device_put(aval, sharding, [array], devices, False)


@functools.lru_cache(maxsize=256)
def _placement(shape: tuple[int, ...], dtype: np.dtype, device: Any, _x64: bool) -> Any:
    aval = jax.core.ShapedArray(shape, jax.dtypes.canonicalize_dtype(dtype))
    return aval, _default_sharding(device), [device]


@functools.cache
def _default_sharding(_device: Any) -> jax.sharding.Sharding:
    return jax.device_put(np.float32(0)).sharding


@functools.cache
def can_put_directly() -> bool:
    """Whether jaxlib's own function gives the same array as `jax.device_put`."""
    probe = np.arange(2, dtype=np.float32)
    try:
        both = _put_directly(probe), jax.device_put(probe)
        facts = [(y.tolist(), jax.typeof(y), y.sharding, y.committed) for y in both]
    except (ValueError, *_CHANGED):
        return False
    return facts[0] == facts[1]


def context_for_x64(ctx: Any) -> Any:
    """A lowering context for code that is traced with x64, within a program that is not.

    `jax.export` passes its platform and its symbolic sizes to every function as default integers,
    which are int64 in such code. So it cannot share the functions that the module has cached. If
    the caches change, such an export fails with an error; nothing else comes here.
    """
    if not ctx.dim_var_values:
        return ctx
    int64 = ir.RankedTensorType.get((), ir.IntegerType.get_signless(64))
    return ctx.replace(
        dim_var_values=tuple(stablehlo.convert(int64, value) for value in ctx.dim_var_values),
        module_context=ctx.module_context.replace(lowering_cache={}, cached_primitive_lowerings={}),
    )


def partitioned_devices(ctx: Any) -> int:
    """Over how many devices the compiler may split what is being lowered. In `shard_map` it is 1.

    If the attribute goes, so does the splitting: XLA then gathers the batch onto every device.
    """
    return getattr(ctx.module_context.axis_context, "num_devices", 1)


def batch_sharding_attributes(
    operands: Sequence[Any], results: Sequence[Any], batch: tuple[int, ...]
) -> dict[str, Any]:
    """The attributes of a custom call that may be split along its batch axes.

    JAX's public way to say so, `custom_partitioning`, calls back into Python and cannot be cached
    or exported. So this writes Shardy's rule as text. If that no longer parses, it is left out, and
    XLA gathers the batch onto every device.
    """
    sizes = list(batch)  # Of each of Shardy's factors. Only batch axes share one between arrays.

    def name(factor: int) -> str:
        return chr(ord("i") + factor) if factor < 18 else f"z_{factor - 17}"

    def factors(array: Any) -> str:
        names = []
        for axis, size in enumerate(array.shape):
            is_batch = axis < len(batch) and size == batch[axis]
            names.append(name(axis if is_batch else len(sizes)))
            sizes.extend([] if is_batch else [size])
        return f"[{', '.join(names)}]"

    mapping = "->".join(f"({', '.join(map(factors, side))})" for side in (operands, results))
    listed = ", ".join(f"{name(i)}={size}" for i, size in enumerate(sizes))
    try:
        rule = ir.Attribute.parse(f"#sdy.op_sharding_rule<{mapping} {{{listed}}}, custom>")
    except ir.MLIRError:
        return {}
    for_gspmd = ir.DictAttr.get({"num_batch_dims": ir.StringAttr.get(str(len(batch)))})
    return {"mhlo.frontend_attributes": for_gspmd, "sdy.sharding_rule": rule}
