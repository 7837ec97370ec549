"""Compiles a function for either path, and reads what a lowered program would do."""

import math
import os
import re
from unittest import mock

import jax

# `make test-gpu` has no compiled kernels.
PATHS = os.environ.get("JAXDSP_TEST_PATHS", "native portable").split()


def lowered_for(path, fn, *args):
    """Lowers a new function, so that nothing cached for the other path can stand in for it."""
    with mock.patch.dict(os.environ, JAXDSP_BACKEND=path):
        lowered = jax.jit(lambda *args: fn(*args)).lower(*args)
    assert path == "native" or "custom_call @jaxdsp" not in lowered.as_text()
    return lowered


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
    pattern = r'"stablehlo\.(?:gather|scatter)".*?index_vector_dim = (\d+).*?[>)] : \(\S+ tensor<(\S+)>'
    found = re.findall(pattern, text, re.DOTALL)
    assert len(found) == len(re.findall(r'"stablehlo\.(?:gather|scatter)"', text))
    counts = [
        math.prod(int(n) for i, n in enumerate(shape.split("x")[:-1]) if i != int(axis))
        for axis, shape in found
    ]
    return max(counts, default=0)
