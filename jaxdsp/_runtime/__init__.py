"""The two runtimes that a body can run on, and what each needs: compiling, and the C++ library."""

from jaxdsp._runtime.interface import Runtime
from jaxdsp._runtime.jax_runtime import JAX
from jaxdsp._runtime.numpy_runtime import NativeCall, NumpyRuntime
from jaxdsp._runtime.operation import Operation
