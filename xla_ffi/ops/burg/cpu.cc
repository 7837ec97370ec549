// burg: linear prediction by Burg's method (1975), in double precision. Each stage of the lattice
// takes the reflection k = -2 sum(f b) / (sum(f² + b²) + 2 floor sum(x²)) of the forward and
// backward errors, or zero if they are silent.
//
// Operands: x (samples), lengths (). Result: the denominator (order + 1). Options: floor.
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

using V = Vector<double>;

// sum(f² + b²) and sum(f b).
std::pair<double, double> products(const double* forward, const double* backward, Index count) {
  V ff = 0.0, bb = 0.0, fb = 0.0;
  for (Index n = 0; n < count; n += V::size()) {
    const V f = V::load(forward + n, count - n), b = V::load(backward + n, count - n);
    ff += f * f, bb += b * b, fb += f * b;
  }
  return {(ff + bb).sum(), fb.sum()};
}

// Applies one stage of the lattice. It may write part of a vector past `count`.
void reflect(double* forward, double* backward, Index count, double k) {
  for (Index n = 0; n < count; n += V::size()) {
    const V f = V::load(forward + n), b = V::load(backward + n);
    (f + b * k).store(forward + n);
    (b + f * k).store(backward + n);
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands.at(0).extent(0), order = call.results[0].extent(0) - 1;
  require(order >= 0, "a denominator needs a term");
  const auto x = batch.operand<T>(0, {samples});
  const auto lengths = batch.lengths(1, samples);
  const auto denominators = batch.result<T>(0, {order + 1});
  const double floor = call.real("floor");

  share(call, batch.rows(), 4.0 / V::size() * batch.rows() * samples * order, [&](Tasks& tasks) {
    const Scratch<double> forward(samples + V::size()), backward(samples + V::size()), a(order + 1);
    for (Index row; tasks.take(row);) {
      const Index length = lengths[row];
      for (double* errors : {forward.data(), backward.data()}) {
        std::fill_n(std::copy_n(x[row], length, errors), V::size(), 0.0);
      }
      const double noise = floor * products(forward.data(), backward.data(), length).first;
      a[0] = 1;
      std::fill_n(a.data() + 1, order, 0.0);
      for (Index m = 1; m <= std::min(order, length - 1); ++m) {
        const auto [energy, cross] = products(&forward[m], backward.data(), length - m);
        const double k = energy == 0 ? 0 : -2 * cross / (energy + noise);
        reflect(&forward[m], backward.data(), length - m, k);
        for (Index i = 0; i <= m - i; ++i) {
          const double low = a[i], high = a[m - i];
          a[i] = low + k * high, a[m - i] = high + k * low;
        }
      }
      std::copy_n(a.data(), order + 1, denominators[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(burg, run)

}  // namespace jaxdsp
