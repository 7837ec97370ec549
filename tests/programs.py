"""Compiles a function for either path, and reads what a lowered program would do."""

import math
import os
import re
from unittest import mock

import jax
from jax.extend.core import jaxpr_as_fun

# `make test-gpu` has no compiled kernels.
PATHS = os.environ.get("JAXDSP_TEST_PATHS", "native portable").split()


def lowered_for(path, fn, *args):
    """Lowers a new function, so that nothing cached for the other path can stand in for it.

    "portable" runs on the default device, and "native" and "portable on the CPU" on the CPU.
    """
    device = jax.config.jax_default_device if path == "portable" else jax.devices("cpu")[0]
    with mock.patch.dict(os.environ, JAXDSP_BACKEND=path.split()[0]), jax.default_device(device):
        lowered = jax.jit(lambda *args: fn(*args)).lower(*args)
    assert path == "native" or "custom_call @jaxdsp" not in lowered.as_text()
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
