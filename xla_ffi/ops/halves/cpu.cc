// halves: low[i] = sum_k taps[0, k] z[2 i + k], and high[i] the same with taps[1]. z is the first
// `before` of the ends, a row's valid samples, the other ends, and then zeros.
//
// Operands: x (samples), lengths (), ends (count), taps (2, width), with an even width.
// Results: low (size), high (size). Options: before.
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

constexpr Index kOutputs = 1024;  // The outputs of one task.
constexpr int kUnroll = 4;

// Sets `count` values of each result, from the even and the odd samples.
template <class T>
void filter_pairs(const T* even, const T* odd, const T* taps, Index width, Index count, T* low,
                  T* high) {
  using V = Vector<T>;
  for (Index i = 0; i < count; i += kUnroll * V::size()) {
    V lows[kUnroll] = {}, highs[kUnroll] = {};
    for (Index k = 0; k < width; k += 2) {
      JAXDSP_UNROLL
      for (int v = 0; v < kUnroll; ++v) {
        const Index at = i + k / 2 + v * V::size();
        const V first = V::load(even + at), second = V::load(odd + at);
        lows[v] = lows[v] + taps[k] * first + taps[k + 1] * second;
        highs[v] = highs[v] + taps[width + k] * first + taps[width + k + 1] * second;
      }
    }
    JAXDSP_UNROLL
    for (int v = 0; v < kUnroll; ++v) {
      const Index at = i + v * V::size();
      if (at < count) lows[v].store(low + at, count - at), highs[v].store(high + at, count - at);
    }
  }
}

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 1);
  const Index samples = call.operands.at(0).extent(0), size = call.results[0].extent(0);
  const Index outside = call.operands.at(2).extent(0), width = call.operands.at(3).extent(0);
  const Index before = call.integer("before", 0, outside);
  require(width % 2 == 0, "the number of taps must be even");
  const auto x = batch.operand<T>(0, {samples}), ends = batch.operand<T>(2, {outside});
  const Lengths lengths = batch.lengths(1, samples);
  const auto taps = batch.operand<T>(3, {2, width});
  const auto low = batch.result<T>(0, {size}), high = batch.result<T>(1, {size});

  const Index blocks = ceil_div(size, kOutputs), room = kOutputs + width / 2 + V::size();
  const double cycles = (2 + 2.0 * width / V::size()) * batch.rows() * size;
  share(call, batch.rows() * blocks, cycles, [&](Tasks& tasks) {
    const Scratch<T> spare(2 * room), even(room), odd(room);
    for (Index task; tasks.take(task);) {
      const Index row = task / blocks, first = task % blocks * kOutputs, length = lengths[row];
      const Index count = std::min(kOutputs, size - first), start = 2 * first - before;
      const Index pairs = ceil_div(count, kUnroll * V::size()) * kUnroll * V::size() + width / 2;
      const Index span = 2 * ceil_div(pairs, V::size()) * V::size();
      const T *z = zero_extended(x[row], length, start, span, spare.data()), *own = ends[row];
      for (Index e = 0; e < outside && z == spare.data(); ++e) {
        const Index at = e - before + (e < before ? 0 : length) - start;
        if (at >= 0 && at < span) spare[at] = own[e];
      }
      for (Index i = 0; i < pairs; i += V::size()) {
        const auto [evens, odds] = unzip(V::load(z + 2 * i), V::load(z + 2 * i + V::size()));
        evens.store(&even[i]), odds.store(&odd[i]);
      }
      filter_pairs(even.data(), odd.data(), taps[row], width, count, low[row] + first,
                   high[row] + first);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(halves, run)

}  // namespace jaxdsp
