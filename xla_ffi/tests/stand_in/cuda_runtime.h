// As much of CUDA as the kernels use, for a CPU, so that they can be tested with no card.
//
// A block's threads are fibers. Each warp runs as far as the barriers let it before the next one
// starts, and lanes, warps and blocks are taken in shuffled order, so a missing barrier shows.
// This models neither a card's memory order nor blocks that run at the same time.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <set>
#include <string>
#include <vector>

#define CUDART_VERSION 0
#define __global__
#define __device__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static  // One block runs at a time.

struct dim3 {
  unsigned x;
  dim3(unsigned size = 0) : x(size) {}
};
inline dim3 threadIdx, blockIdx, blockDim;

enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration, cudaErrorLaunchFailure };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
using cudaStream_t = struct CUstream_st*;

struct cudaFuncAttributes {
  std::size_t sharedSizeBytes;
};

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

namespace stand_in {

// What a test can change.
struct Settings {
  std::string skipped_barrier;           // Its "path:line".
  std::int64_t last_blocks = INT32_MAX;  // Each launch runs only so many, from the end of its grid.
  // Is given each launch's blocks, and the bytes of its arguments. Its error is the launch's.
  std::function<cudaError_t(unsigned, const std::vector<char>&)> on_launch;
};
inline Settings settings;
inline std::set<const char*> barriers_met;

inline void* shared_bytes;

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::vector<char>& arguments,
                     const std::function<void()>& kernel);
// Returns whether any thread's `vote` was true.
bool wait_for_block(const char* site, bool vote);
std::uint64_t exchange(std::uint64_t bits, int source_lane);

}  // namespace stand_in

#define STAND_IN_TEXT(line) #line
#define STAND_IN_SITE(line) __FILE__ ":" STAND_IN_TEXT(line)
#define __syncthreads_or(vote) stand_in::wait_for_block(STAND_IN_SITE(__LINE__), vote)
#define __syncthreads() __syncthreads_or(false)

template <class T>
T __shfl_sync(unsigned /*all lanes*/, T value, int lane) {
  std::uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = stand_in::exchange(bits, lane);
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __shfl_xor_sync(unsigned lanes, T value, int mask) {
  return __shfl_sync(lanes, value, threadIdx.x % 32 ^ mask);
}

template <class T>
T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorLaunchFailure ? "threads diverged at a barrier"
                                         : "invalid configuration";
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel) {
  *attributes = {0};
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, int) {
  return cudaSuccess;
}

template <class... Parameters, class... Values>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Values&... values) {
  static_assert((sizeof(Parameters) + ...) <= 4096, "too much for a card's constant bank");
  std::vector<char> bytes;
  (bytes.insert(bytes.end(), (const char*)&values, (const char*)(&values + 1)), ...);
  return stand_in::run_grid(*config, bytes, [&] { kernel(values...); });
}
