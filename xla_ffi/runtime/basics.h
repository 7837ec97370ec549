// What the CPU's and the GPU's kernels both build on.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define JAXDSP_INLINE __host__ __device__ __forceinline__
#define JAXDSP_UNROLL _Pragma("unroll")
#define JAXDSP_NO_UNROLL _Pragma("unroll 1")
#else
#define JAXDSP_INLINE [[gnu::always_inline]] inline
#define JAXDSP_UNROLL _Pragma("GCC unroll 16")
#define JAXDSP_NO_UNROLL
#endif

namespace jaxdsp {

using Index = std::int64_t;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

// The maximum, which is NaN if either is.
template <class T>
JAXDSP_INLINE T larger(T a, T b) {
  return a < b || b != b ? b : a;
}

}  // namespace jaxdsp
