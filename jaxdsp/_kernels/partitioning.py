"""Tells XLA that a native kernel's rows are independent.

Without this, the compiler would gather a sharded batch onto every device before an opaque call.
"""

from collections.abc import Sequence
from typing import Any

from jax.interpreters import mlir

ir = mlir.ir


def partitions(ctx: Any) -> int:
    """Over how many devices the compiler, and not `shard_map`, may split the program."""
    return getattr(ctx.module_context.axis_context, "num_devices", 1)


def splittable_shape(
    shape: tuple[int, ...], batch: tuple[int, ...], devices: int
) -> tuple[int, ...]:
    """XLA splits every operand alike, so a shared one needs a copy for each device."""
    copies = (max(size, min(full, devices)) for size, full in zip(shape, batch, strict=False))
    return (*copies, *shape[len(batch) :])


def row_attributes(
    operands: Sequence[Any], results: Sequence[Any], batch: tuple[int, ...]
) -> dict[str, Any]:
    """The attributes of a custom call that may be split along its batch axes."""
    sizes = list(batch)

    def factors(arrays: Sequence[Any]) -> str:
        lists = []
        for array in arrays:
            numbers = []
            for axis, size in enumerate(array.shape):
                common = axis < len(batch) and size == batch[axis]
                numbers.append(axis if common else len(sizes))
                sizes.extend([] if common else [size])
            lists.append(f"[{', '.join(map(_factor_name, numbers))}]")
        return f"({', '.join(lists)})"

    mapping = f"{factors(operands)}->{factors(results)}"
    listed = ", ".join(f"{_factor_name(i)}={size}" for i, size in enumerate(sizes))
    return {
        "mhlo.frontend_attributes": ir.DictAttr.get(
            {"num_batch_dims": ir.StringAttr.get(str(len(batch)))}
        ),
        "sdy.sharding_rule": ir.Attribute.parse(
            f"#sdy.op_sharding_rule<{mapping} {{{listed}}}, custom>"
        ),
    }


def _factor_name(number: int) -> str:
    """Shardy's names run from i to z, and then z_1, z_2 and so on."""
    return chr(ord("i") + number) if number < 18 else f"z_{number - 17}"
