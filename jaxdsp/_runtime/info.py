"""What this installation runs on."""

import importlib.metadata
import platform

import jax
import numpy as np

from jaxdsp._runtime import library
from jaxdsp._runtime.compilation import backend


def build_info() -> dict[str, str | int | None]:
    """Reports versions, the backend, the CPU's instruction set and threads, and the CUDA kernels.

    This starts JAX's CPU backend.

    Returns:
        A dict with the keys "jaxdsp", "jax", "jaxlib", "numpy", "scipy", "soundfile", "python",
        "machine", "backend", "isa", "threads" and "cuda". "isa" and "threads" are None on the
        portable path. "cuda" is the toolkit that built the CUDA kernels, or None without them.

    Example:
        >>> dsp.build_info()["backend"] in ("native", "cuda", "portable")
        True
    """
    packages = ("jaxdsp", "jax", "jaxlib", "numpy", "scipy", "soundfile")
    native = backend() != "portable"
    return {
        **{package: importlib.metadata.version(package) for package in packages},
        "python": platform.python_version(),
        "machine": platform.machine(),
        "backend": backend(),
        "isa": library.isa() if native else None,
        "threads": _pool_size() if native else None,
        "cuda": library.cuda_version(),
    }


def _pool_size() -> int:
    call = jax.ffi.ffi_call(library.ffi_target("threads"), jax.ShapeDtypeStruct((), np.int32))
    with jax.default_device(jax.local_devices(backend="cpu")[0]):
        return int(call())  # type: ignore[call-overload]
