// How a recurrence divides a row. A thread holds a few consecutive steps in registers, a block's
// threads hold a tile, and a block goes through a span of tiles one after another.
#pragma once

#include "cuda/launch.h"

namespace jaxdsp::gpu {

// Memory is read and written with neighbouring threads at neighbouring samples, so a tile is
// transposed through shared memory. Blocks have up to kThreads threads.
template <class T, int kSteps, int kThreads>
struct Tile {
  static constexpr int kMostSteps = kSteps * kThreads;

  static int threads(Index samples) { return threads_for(ceil_div(samples, kSteps), kThreads); }
  __device__ static int size() { return kSteps * blockDim.x; }

  // `read(i)` gives the tile's step i.
  template <class Value, class Read>
  __device__ static void load(Value (&own)[kSteps], Read read) {
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) slot(interleaved(n)) = read(interleaved(n));
    __syncthreads();
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) own[n] = slot(threadIdx.x * kSteps + n);
    __syncthreads();
  }

  // `write(i, value)` receives the tile's step i.
  template <class Value, class Write>
  __device__ static void store(const Value (&own)[kSteps], Write write) {
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) slot(threadIdx.x * kSteps + n) = static_cast<T>(own[n]);
    __syncthreads();
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) write(interleaved(n), slot(interleaved(n)));
    __syncthreads();
  }

 private:
  __device__ static int interleaved(int n) { return n * blockDim.x + threadIdx.x; }

  // A gap after each thread's steps spreads the threads over the banks.
  __device__ static T& slot(unsigned step) {
    __shared__ T slots[kThreads * (kSteps + 1)];
    return slots[step + step / kSteps];
  }
};

// The option `spans` says how many blocks share a row. The last ones may be left with nothing.
struct Spans {
  int count;
  Index size;

  Spans(const Call& call, Index samples, int tile)
      : count(call.integer("spans", 1, 1 << 20)),
        size(std::max<Index>(ceil_div(samples, Index(tile) * count), 1) * tile) {}
};

}  // namespace jaxdsp::gpu
