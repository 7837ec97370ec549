"""Compiles a function for either path, and reads what a lowered program would do."""

import math
import os
import re
import shutil

import jax
import numpy as np
import pytest
from jax.extend.core import jaxpr_as_fun
from jax.extend.mlir import ir
from support import on_path

from jaxdsp._primitive import Kernel

# `make test-gpu` names "portable" and "cuda" in turn. It has none of the CPU's kernels.
PATHS = os.environ.get("JAXDSP_TEST_PATHS", "native portable").split()
# Tests marked `cuda` also take the CUDA kernels' source, which CMake builds for the stand-in.
_CAN_BUILD = shutil.which("cmake") or os.environ.get("CI")
WITH_CUDA = [*PATHS, "cuda"] if "native" in PATHS and _CAN_BUILD else PATHS


def lowered_for(path, fn, *args):
    """Lowers a new function, so that nothing cached for the other path can stand in for it.

    "native" and "portable on the CPU" run on the CPU, and the others on the default device.
    """
    on_cpu = path in ("native", "portable on the CPU")
    device = jax.devices("cpu")[0] if on_cpu else jax.config.jax_default_device
    with on_path(path.split()[0]), jax.default_device(device):
        lowered = jax.jit(lambda *args: fn(*args)).lower(*args)
    assert "portable" not in path or "custom_call @jaxdsp" not in lowered.as_text()
    return lowered


def traced_once(fn, *args):
    """`fn` as a replay of one trace. Tracing takes as long as lowering, and suits either path."""
    jaxpr, shapes = jax.make_jaxpr(fn, return_shape=True)(*args)
    structure = jax.tree.structure(shapes)
    return lambda *args: structure.unflatten(jaxpr_as_fun(jaxpr)(*jax.tree.leaves(args)))


def compiled_for(path, fn, *args):
    return lowered_for(path, fn, *args).compile()


def loop_bounds(text):
    """Each loop's count of rounds, or None unless its condition is only `counter < constant`."""
    conditions = re.findall(r"cond \{(.*?)\} do \{", text, re.DOTALL)
    assert len(conditions) == text.count("stablehlo.while")
    counted = (
        r"\s*(%\w+) = stablehlo.constant dense<(\d+)> : tensor<i\d+>"
        r"\s*%\w+ = stablehlo.compare +LT, %\w+, \1,.*\s*stablehlo.return .*\s*"
    )
    return [(found := re.fullmatch(counted, c)) and int(found[2]) for c in conditions]


def gathered(text):
    """The most places that any one gather or scatter is given."""
    counts = [0]
    for operation in re.split(r'"stablehlo\.(?:gather|scatter)"', text)[1:]:
        found = re.search(r"[>)] : \(\S+ tensor<(\S+)>", operation)
        axis = re.search(r"index_vector_dim = (\d+)", operation[: found.start()])
        sizes = [int(n) for n in found[1].split("x")[:-1]]
        counts.append(math.prod(sizes) // sizes[int(axis[1]) if axis else 0])
    return max(counts)


def beyond_a_tpu(lowered):
    """What a TPU cannot hold: complex128, and doubles outside the range of two float32s."""
    found, single = set(), np.finfo(np.float32)

    def visit(operation):
        types = [str(result.type) for result in operation.results]
        found.update(["complex128"] * any("complex<f64>" in type_ for type_ in types))
        if operation.name == "stablehlo.constant" and types[0].endswith("f64>"):
            value = ir.DenseElementsAttr(operation.attributes["value"])
            sizes = abs(np.array([value.get_splat_value().value] if value.is_splat else value))
            sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
            found.update(sizes[(sizes > single.max) | (sizes < single.tiny)][:1].tolist())
        return ir.WalkResult.ADVANCE

    lowered.compiler_ir().operation.walk(visit)
    return found


def as_on(platform, fn, *args):
    """Runs what a "gpu" or a "tpu" is given in plain JAX, on whatever device is here."""
    chosen = Kernel.jax_implementation
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "jax_implementation", lambda kernel, _: chosen(kernel, platform))
        return compiled_for("portable", fn, *args)(*args)


def text_for(platform, fn, *args):
    return jax.jit(fn).trace(*args).lower(lowering_platforms=(platform,)).as_text()
