"""Compiles a function for an accelerator that this machine lacks, and reads the compiler's plan."""

import dataclasses
import functools
import math
import os
import re
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import jax
import numpy as np
from jax.experimental import topologies

from tools import stand_in

# NVIDIA's figures for the H100 SXM, under the names in XLA's GpuTargetConfigProto.
_H100 = {
    "clock_rate_ghz": 1.98,
    "core_count": 132,
    "fpus_per_core": 128,
    "threads_per_warp": 32,
    "threads_per_block_limit": 2**10,
    "threads_per_core_limit": 2**11,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "device_memory_size": 84_942_979_072,
    "memory_bandwidth": 3_352_320_000_000,
    "l2_cache_size": 50 * 2**20,
}
# Unless it is told these, libtpu asks a cloud's metadata server for them.
_TPU_FACTS = {
    "SKIP_MDS_QUERY": "1",
    "ACCELERATOR_TYPE": "v5litepod-4",
    "WORKER_HOSTNAMES": "localhost",
    "WORKER_ID": "0",
}
_BOOKKEEPING = ("after-all", "bitcast", "constant", "get-tuple-element", "parameter", "tuple")
_INSTRUCTION = re.compile(r"%(\S+) = (\(.*?\)|\S+) ([a-z-]+)\(([^)]*)\)(.*)")


@dataclasses.dataclass(frozen=True)
class Plan:
    """Traffic and temporaries are multiples of the bytes of the arguments and the results."""

    launches: int | None
    traffic: float
    temporaries: float


def prepare() -> None:
    """Keeps JAX from looking for real devices. Call it before any other use of JAX."""
    jax.config.update("jax_platforms", "cpu")
    os.environ.update({f"TPU_{name}": value for name, value in _TPU_FACTS.items()})


def plan(
    device: str, fn: Callable[..., Any], shapes: Sequence[tuple[int, ...]], backend: str
) -> Plan:
    """What `fn` of float32 arrays would cost on an "H100" or a "TPU v5e"."""
    placed = jax.NamedSharding(jax.sharding.Mesh([_device(device)], ("only",)), jax.P())
    arguments = (jax.ShapeDtypeStruct(shape, np.float32, sharding=placed) for shape in shapes)
    with mock.patch.dict(os.environ, JAXDSP_BACKEND=backend):
        program: Any = jax.jit(lambda *x: fn(*x)).lower(*arguments).compile()
    memory = program.memory_analysis()
    if device == "H100":
        launches, moved = launches_and_bytes(program.as_text())
        if backend == "cuda":
            launches, moved = np.add((launches, moved), inside_cuda_kernels(fn, shapes)).tolist()
    else:
        launches, moved = None, program.cost_analysis()["bytes accessed"]
    unit = memory.argument_size_in_bytes + memory.output_size_in_bytes
    return Plan(launches, moved / unit, memory.temp_size_in_bytes / unit)


def inside_cuda_kernels(
    fn: Callable[..., Any], shapes: Sequence[tuple[int, ...]]
) -> tuple[int, int]:
    """The launches that jaxdsp's handlers make, and the bytes of the buffers that each is given."""
    with stand_in.cuda_kernels(only_count=True):
        jax.block_until_ready(
            jax.jit(lambda *x: fn(*x))(*(np.zeros(s, np.float32) for s in shapes))
        )
    return stand_in.take_counts()


@functools.cache
def _device(name: str) -> Any:
    if name != "H100":
        return topologies.get_topology_desc("v5e:2x2", "tpu").devices[0]
    figures = " ".join(f"{field}: {value}" for field, value in _H100.items())
    target = (
        f'gpu_device_info {{ name: "{name}" cuda_compute_capability {{ major: 9 }} {figures} }} '
        f'dnn_version_info {{ major: 9 minor: 10 }} device_description_str: "{name}" '
        'platform_name: "CUDA"'
    )
    return topologies.get_topology_desc("", "cuda", target_config=target, topology="1x1x1").devices[
        0
    ]


def launches_and_bytes(module: str) -> tuple[int, int]:
    """Totals an optimised HLO module. An operand counts whole, even if only a slice is read.

    A loop counts for each of its rounds, or once if that number is open. Of a conditional's
    branches, the dearest counts. jaxdsp's own calls are left out.
    """
    computations: dict[str, list[tuple[str, ...]]] = {}
    for line in module.splitlines():
        if header := re.match(r"(ENTRY )?%(\S+) \(", line):
            current = computations.setdefault("ENTRY" if header[1] else header[2], [])
        elif instruction := _INSTRUCTION.search(line):
            current.append(instruction.groups())

    def total(computation: str) -> tuple[int, int]:
        sizes = {name: _size(types) for name, types, *_ in computations[computation]}
        launches = moved = 0
        for name, _, operation, operands, attributes in computations[computation]:
            if operation in ("while", "call", "conditional"):
                called = re.findall(r"%([\w.-]+)", re.sub(r"condition=\S+", "", attributes))
                inner = max(total(other) for other in called if other in computations)
                known = re.search(r'"known_trip_count":\{"n":"(\d+)"', attributes)
                rounds = int(known[1]) if known else 1
                launches, moved = launches + rounds * inner[0], moved + rounds * inner[1]
            elif 'custom_call_target="jaxdsp_' in attributes:
                continue
            elif operation not in _BOOKKEEPING and not operation.endswith("-done"):
                launches += 1
                moved += sum(sizes[v] for v in [name, *re.findall(r"%([\w.-]+)", operands)])
        return launches, moved

    return total("ENTRY")


def _size(types: str) -> int:
    arrays = re.findall(r"[a-z]+(\d*)\[([\d,]*)\]", types)
    return sum(
        int(bits or 8) // 8 * math.prod(int(n) for n in shape.split(",") if n)
        for bits, shape in arrays
    )
