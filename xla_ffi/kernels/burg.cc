// burg: linear prediction by Burg's method (1975). Each stage of the lattice takes the reflection
// k = -2 sum(f b) / sum(f² + b²) of the forward and backward errors, or zero if they are silent.
//
// Operands: x (samples), lengths (). Result: the denominator (order + 1).
#include <limits>

#include "kernels.h"
#include "scratch.h"

namespace jaxdsp {
namespace {

// Sums move to double precision after this many terms.
constexpr Index kBlock = 1024;

template <class T>
T reflection(const T* forward, const T* backward, Index count) {
  using V = Vector<T>;
  double energy = 0, cross = 0;
  for (Index first = 0; first < count; first += kBlock) {
    V ff = T(0), bb = T(0), fb = T(0);
    for (Index n = first; n < std::min(count, first + kBlock); n += V::size()) {
      const V f = V::load(forward + n, count - n), b = V::load(backward + n, count - n);
      ff += f * f, bb += b * b, fb += f * b;
    }
    energy += (ff + bb).sum(), cross += fb.sum();
  }
  return energy < std::sqrt(std::numeric_limits<T>::min()) ? 0 : -2 * cross / energy;
}

// It may run a part of a vector past `count`.
template <class T>
void reflect(T* forward, T* backward, Index count, T k) {
  using V = Vector<T>;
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

  share(call, batch.rows(), 4.0 / kLanes<T> * batch.rows() * samples * order, [&](Tasks& tasks) {
    const Scratch<T> forward(samples + kLanes<T>), backward(samples + kLanes<T>);
    for (Index row; tasks.take(row);) {
      const Index length = lengths[row];
      for (T* errors : {forward.data(), backward.data()}) {
        std::fill_n(std::copy_n(x[row], length, errors), kLanes<T>, T(0));
      }
      T* a = denominators[row];
      a[0] = 1;
      std::fill_n(a + 1, order, T(0));
      for (Index m = 1; m <= std::min(order, length - 1); ++m) {
        const T k = reflection(&forward[m], backward.data(), length - m);
        reflect(&forward[m], backward.data(), length - m, k);
        for (Index i = 0; i <= m - i; ++i) {
          const T low = a[i], high = a[m - i];
          a[i] = low + k * high, a[m - i] = high + k * low;
        }
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(burg, run)

}  // namespace jaxdsp
