// interpolate: reads a signal at even steps between its samples. With m step / 2^bits = n + u + 1/2
// for whole n and |u| <= 1/2, and x zero outside its range,
//   y[m] = sum_t x[n + t] sum_d table[d, t % 2, t / 2] u^(kTerms - 1 - d).
//
// Operands: x as its even and its odd samples (2, samples); step (), int32; table (kTerms, 2,
// kTaps). Result: y (size). Options: bits.
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

constexpr int kTerms = 8, kTaps = 8;
constexpr Index kOutputsPerTask = 8192;

template <class T>
void run(Call& call) {
  constexpr int kWidth = std::min(kLanes<T>, kTaps);
  using V = Simd<T, kWidth>;
  const Batch batch(call, 1);
  const Index samples = call.operands.at(0).extent(0), size = call.results[0].extent(0);
  const Index bits = call.integer("bits", 0, 24), unit = Index(1) << bits;
  const auto x = batch.operand<T>(0, {2, samples});
  const Lengths steps = batch.lengths(1, INT32_MAX);
  const T* table = batch.table<T>(2, {kTerms, 2, kTaps});
  require(size <= INT32_MAX, "the result is too long");
  const auto y = batch.result<T>(0, {size});

  const Index runs = ceil_div(size, kOutputsPerTask);
  share(call, batch.rows() * runs, 15.0 * batch.rows() * size, [&](Tasks& tasks) {
    T spare[kTaps];
    for (Index task; tasks.take(task);) {
      const Index row = task / runs, first = task % runs * kOutputsPerTask;
      const Index last = std::min(size, first + kOutputsPerTask);
      const Index step = steps[row];
      const T *signal = x[row], scale = T(1) / unit;
      T* out = y[row];
      for (Index m = first; m < last; m += kWidth) {
        // Lanes run across taps, and one transpose then sums those of a vector of outputs.
        V products[kWidth];
        for (int lane = 0; lane < kWidth; ++lane) {
          const Index position = (m + lane) * step;
          const V u = (position & (unit - 1)) * scale - T(0.5), square = u * u;
          V sum = 0;
          JAXDSP_UNROLL
          for (int half = 0; half < 2; ++half) {
            const Index n = (position >> bits) + half;
            const T* near =
                zero_extended(signal + (n & 1) * samples, samples, n >> 1, kTaps, spare);
            JAXDSP_UNROLL
            for (int t = 0; t < kTaps; t += kWidth) {
              const auto term = [=](int d) { return V::load(table + (2 * d + half) * kTaps + t); };
              V odd = term(0), even = term(1);
              JAXDSP_UNROLL
              for (int d = 2; d < kTerms; d += 2) {
                odd = odd * square + term(d);
                even = even * square + term(d + 1);
              }
              sum += (odd * u + even) * V::load(near + t);
            }
          }
          products[lane] = sum;
        }
        transpose(products);
        V total = 0;
        JAXDSP_UNROLL
        for (const V& part : products) total += part;
        total.store(out + m, last - m);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(interpolate, run)

}  // namespace jaxdsp
