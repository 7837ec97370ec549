"""The checks that every folder of tests/ops makes of its operation."""

import concurrent.futures
import re
import threading
from pathlib import Path

import chex
from programs import compiled_for, lowered_for
from support import assert_trees_close, noise

from jaxdsp._runtime import JAX, NumpyRuntime

ROOT = Path(__file__).parents[1]


def check_definition(path, fn, args, expected, tolerance=1e-5):
    """`fn(runtime, *args)` gives `expected` when compiled, and also in the NumPy runtime."""
    program = compiled_for(path, lambda *args: fn(JAX, *args), *args)
    assert_trees_close(program(*args), expected, tolerance)
    if path == "native":
        assert_trees_close(fn(NumpyRuntime(2), *args), expected, tolerance)


def check_threads(operation, fn):
    """`fn(x)` calls every C++ kernel of an operation, and eight threads may run it at once."""
    inputs = [noise(1, 70_000, seed=seed) for seed in range(8)]
    lowered = lowered_for("native", fn, inputs[0])
    source = "".join(file.read_text() for file in ROOT.glob(f"xla_ffi/ops/{operation}/cpu*.cc"))
    defined = set(re.findall(r"DEFINE_KERNEL\w*\((\w+)", source))
    assert set() < defined <= set(re.findall(r"custom_call @jaxdsp_(\w+)", lowered.as_text()))

    run, together = lowered.compile(), threading.Barrier(8)
    expected = [run(x) for x in inputs]

    def work(i):
        together.wait(60)
        for _ in range(10):
            chex.assert_trees_all_equal(run(inputs[i]), expected[i])

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
