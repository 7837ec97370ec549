// What the threads of a warp, or of a block, compute together. All of them must make the call.
#pragma once

#include <cstring>

#include "cuda/launch.h"

namespace jaxdsp::gpu {

constexpr unsigned kAllLanes = 0xffffffff;
constexpr int kMostWarps = 16;

// Combines the values of a warp, in a fixed order. Every lane gets the result.
template <class T, class Combine>
__device__ T warp_reduce(T value, Combine combine) {
  JAXDSP_UNROLL
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

template <class T>
__device__ T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

// The largest of a block's values. A kernel may call this only once.
template <class T>
__device__ T block_maximum(T value) {
  __shared__ T of_warp[kMostWarps];
  value = warp_reduce(value, [](T a, T b) { return larger(a, b); });
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  for (unsigned warp = 0; warp < blockDim.x / kWarp; ++warp) value = larger(value, of_warp[warp]);
  return value;
}

// Another lane's copy of a struct of doubles.
template <class Map>
__device__ Map from_lane(Map map, int lane) {
  double words[sizeof(Map) / sizeof(double)];
  memcpy(words, &map, sizeof map);
  JAXDSP_UNROLL
  for (double& word : words) word = __shfl_sync(kAllLanes, word, lane);
  memcpy(&map, words, sizeof map);
  return map;
}

template <class Map>
struct Scan {
  Map before;  // The maps of all earlier threads, composed.
  Map whole;   // Those of the whole block.
};

// Composes the threads' maps, in the order of the threads or against it (Hillis and Steele, 1986).
// A `Map` has `identity()`, and `early.then(late)` does both.
template <bool kReversed = false, class Map>
__device__ Scan<Map> scan(Map own) {
  __shared__ Map of_warp[kMostWarps];
  const int place = kReversed ? blockDim.x - 1 - threadIdx.x : threadIdx.x;
  const int lane = place % kWarp, warp = place / kWarp, warps = blockDim.x / kWarp;
  const auto earlier = [&](int distance) {
    const int source = max(lane - distance, 0);
    return from_lane(own, kReversed ? kWarp - 1 - source : source);
  };
  JAXDSP_UNROLL
  for (int distance = 1; distance < kWarp; distance *= 2) {
    const Map early = earlier(distance);
    if (lane >= distance) own = early.then(own);
  }
  if (lane == kWarp - 1) of_warp[warp] = own;
  __syncthreads();

  // Unrolled, these loops would fetch many maps at once and run out of registers.
  Map before = Map::identity();
  JAXDSP_NO_UNROLL
  for (int i = 0; i < warp; ++i) before = before.then(of_warp[i]);
  Map whole = before;
  JAXDSP_NO_UNROLL
  for (int i = warp; i < warps; ++i) whole = whole.then(of_warp[i]);
  __syncthreads();
  const Map within_warp = earlier(1);
  return {lane == 0 ? before : before.then(within_warp), whole};
}

}  // namespace jaxdsp::gpu
