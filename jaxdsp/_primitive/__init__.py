"""Makes a JAX primitive of an operation: its lowering, its sharding and its derivatives."""

from jaxdsp._primitive.cuda import Cuda
from jaxdsp._primitive.derivatives import Tangents, jvp_of, with_fused_vjp
from jaxdsp._primitive.kernel import Kernel, Native, Results, for_each_row, one_signal
