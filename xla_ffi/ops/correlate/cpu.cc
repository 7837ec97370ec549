// correlate: y[n] = sum_k h[k] x[n + k - left], with x zero outside its range.
//
// Operands: x (samples), h (taps). Result: y (size). Options: left.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr Index kOutputs = 2048;  // The outputs of one task.
constexpr Index kTaps = 512;      // The taps of one partial sum. Those are added in double.
constexpr int kUnroll = 8;

// Adds runs of Shared vectors of taps from `k` on. Taps that are a vector apart read the same
// inputs for neighbouring outputs, which saves most of the unaligned loads.
template <int Shared, int Count, class T>
JAXDSP_INLINE void add_taps(const T* x, const T* h, Index taps, Index& k,
                            Vector<T> (&sums)[Count]) {
  constexpr int kWidth = kLanes<T>, kRun = Shared == 1 ? 1 : kWidth;
  for (; k + Shared * kRun <= taps; k += (Shared - 1) * kRun) {
    for (const Index end = k + kRun; k < end; ++k) {
      JAXDSP_UNROLL
      for (int i = 0; i < Count + Shared - 1; ++i) {
        const auto input = Vector<T>::load(x + k + i * kWidth);
        JAXDSP_UNROLL
        for (int j = 0; j < Shared; ++j) {
          if (i >= j && i - j < Count) sums[i - j] += h[k + j * kWidth] * input;
        }
      }
    }
  }
}

// Computes Count vectors of outputs.
template <int Count, class T>
JAXDSP_INLINE void correlate_vectors(const T* x, const T* h, Index taps, T* y) {
  using V = Vector<T>;
  V sums[Count] = {};
  Index k = 0;
  add_taps<4>(x, h, taps, k, sums);
  add_taps<2>(x, h, taps, k, sums);
  add_taps<1>(x, h, taps, k, sums);
  JAXDSP_UNROLL
  for (int i = 0; i < Count; ++i) sums[i].store(y + i * V::size());
}

// `count` is a whole number of vectors.
template <class T>
void correlate_block(const T* x, const T* h, Index taps, T* y, Index count) {
  constexpr Index kStride = kUnroll * kLanes<T>;
  Index n = 0;
  for (; n + kStride <= count; n += kStride) correlate_vectors<kUnroll>(x + n, h, taps, y + n);
  for (; n < count; n += kLanes<T>) correlate_vectors<1>(x + n, h, taps, y + n);
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands.at(0).extent(0), taps = call.operands.at(1).extent(0);
  const Index size = call.results[0].extent(0), left = call.integer("left", INT32_MIN);
  const auto x = batch.operand<T>(0, {samples});
  const auto h = batch.operand<T>(1, {taps});
  const auto y = batch.result<T>(0, {size});

  const Index blocks = ceil_div(size, kOutputs);
  const double cycles = (1.0 + 1.0 * taps / kLanes<T>)*batch.rows() * size;
  share(call, batch.rows() * blocks, cycles, [&](Tasks& tasks) {
    const Scratch<T> spare(kOutputs + kTaps), part(kOutputs);
    const Scratch<double> total(kOutputs);
    for (Index task; tasks.take(task);) {
      const Index row = task / blocks, first = task % blocks * kOutputs;
      const Index count = std::min(kOutputs, size - first);
      const Index padded = ceil_div(count, kLanes<T>) * kLanes<T>;
      const auto partial_sum = [&](Index tap, T* target) {
        const Index used = std::min(kTaps, taps - tap);
        const T* input =
            zero_extended(x[row], samples, first + tap - left, padded + used, spare.data());
        correlate_block(input, h[row] + tap, used, target, padded);
      };
      if (taps <= kTaps && count == padded) {
        partial_sum(0, y[row] + first);
        continue;
      }
      std::fill_n(total.data(), count, 0.0);
      for (Index tap = 0; tap < taps; tap += kTaps) {
        partial_sum(tap, part.data());
        for (Index n = 0; n < count; ++n) total[n] += part[n];
      }
      std::copy_n(total.data(), count, y[row] + first);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(correlate, run)

}  // namespace jaxdsp
