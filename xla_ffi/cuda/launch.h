// Starts a kernel on a grid of blocks.
#pragma once

#include <string>

#include "cuda/call.h"

namespace jaxdsp::gpu {

constexpr int kWarp = 32;
// Every card that CUDA 13 supports lets a block have this much shared memory, on request.
constexpr Index kMostSharedBytes = 64 << 10;

struct Grid {
  Index blocks;
  int threads;
  Index shared_bytes = 0;  // Besides the kernel's own __shared__ variables.
};

// The block's dynamic shared memory, of `shared_bytes`.
template <class T>
__device__ T* shared_array() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) unsigned char bytes[];
#else
  void* const bytes = stand_in::shared_bytes;
#endif
  return reinterpret_cast<T*>(bytes);
}

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("a CUDA launch failed: ") + cudaGetErrorString(status));
}

template <class... Parameters, class... Values>
void launch(const Call& call, const Grid& grid, void (*kernel)(Parameters...),
            const Values&... values) {
  if (grid.blocks == 0) return;
  require(grid.blocks <= INT32_MAX, "a launch needs more than 2^31 - 1 blocks");
  if (grid.shared_bytes > 0) {
    // The limit belongs to the kernel and not to this launch, so every caller sets the same one.
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, kernel));
    const Index most = kMostSharedBytes - attributes.sharedSizeBytes;
    require(grid.shared_bytes <= most, "a block needs too much shared memory");
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  }
  cudaLaunchConfig_t config = {};
  config.gridDim = grid.blocks;
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = call.stream;
  check(cudaLaunchKernelEx(&config, kernel, values...));
}

// As many whole warps as `tasks` can fill, up to `most` threads.
inline int threads_for(Index tasks, int most) {
  return std::clamp<Index>(ceil_div(tasks, kWarp) * kWarp, kWarp, most);
}

}  // namespace jaxdsp::gpu
