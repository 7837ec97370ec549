// allpole: y[n] = x[n] - sum_k a[k, n] y[n - 1 - k], from rest and in double precision. This solves
// a banded lower-triangular system; transposed, it solves the upper-triangular one,
// y[n] = x[n] - sum_k a[k, n + 1 + k] y[n + 1 + k].
//
// Operands: x (samples), a (order, period), both real or both complex. Result: y (samples).
// Options: transposed, which needs a period of 1 or of all the samples.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr Index kBlock = 1024;

// Counts time in the direction of travel. The coefficient of lag k + 1 at step n is
// a[n % period * a_step + k * a_lag], and `recent` has room for order + kBlock values.
template <class T, class Wide>
void solve(const T* x, T* y, Index step, Index samples, const T* a, Index period, Index a_step,
           Index a_lag, Index order, Wide* recent) {
  Wide previous = 0;
  Index phase = 0;
  for (Index first = 0; first < samples; first += kBlock) {
    const Index count = std::min(kBlock, samples - first);
    Wide* now = recent + order;
    for (Index n = first; n < first + count; ++n, ++now) {
      const T* weights = a + phase * a_step;
      phase = phase + 1 == period ? 0 : phase + 1;
      Wide value = x[n * step];
      // The oldest terms go first, so that only the last one waits for the previous output.
      for (Index k = std::min(order, n) - 1; k > 0; --k)
        value -= Wide(weights[k * a_lag]) * now[-1 - k];
      if (n > 0) value -= Wide(weights[0]) * previous;
      *now = previous = value;
      y[n * step] = static_cast<T>(value);
    }
    std::copy(recent + count, recent + count + order, recent);
  }
}

template <class T, class Wide>
void solve_rows(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const Index order = call.operands.at(1).extent(1), times = call.operands[1].extent(0);
  const auto x = batch.operand<T>(0, {samples});
  const auto a = batch.operand<T>(1, {order, times});
  const auto y = batch.result<T>(0, {samples});
  const bool transposed = call.flag("transposed");
  require(order >= 1 && (times == samples || times == 1 || (times > 1 && !transposed)),
          "a has the wrong shape");
  if (samples == 0) return;

  const Index varying = times > 1, last = samples - 1;
  share(call, batch.rows(), (4.0 + order) * batch.rows() * samples, [&](Tasks& tasks) {
    std::vector<Wide> recent(order + kBlock);
    for (Index row; tasks.take(row);) {
      if (transposed) {
        solve(x[row] + last, y[row] + last, -1, samples, a[row] + varying * samples, times,
              -varying, times + varying, order, recent.data());
      } else {
        solve(x[row], y[row], 1, samples, a[row], times, 1, times, order, recent.data());
      }
    }
  });
}

template <class T>
void run(Call& call) {
  const bool real = call.results[0].type == type_of<T>();
  real ? solve_rows<T, double>(call) : solve_rows<std::complex<T>, std::complex<double>>(call);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(allpole, run)

}  // namespace jaxdsp
