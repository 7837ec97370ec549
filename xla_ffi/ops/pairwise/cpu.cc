// pairwise: C[i, j] is the distance from column i of X to column j of Y.
//
// Operands: X (features, n), Y (features, m). Result: C (n, m). Options: kind, which is 0 for the
// sum of absolute differences, 1 for that of their squares, and 2 for the root of that.
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/elementary.h"

namespace jaxdsp {
namespace {

// A task has kRows rows of C, and sums kTogether of them at once, for a vector of columns.
constexpr Index kRows = 32, kTogether = 8;

// `x` and `y` hold, feature by feature, kRows values of X and a vector of Y.
template <class T, bool kSquares>
void sum_tile(const T* x, const T* y, Index features, Vector<T>* sums) {
  using V = Vector<T>;
  V totals[kTogether];
  for (V& total : totals) total = T(0);
  for (Index k = 0; k < features; ++k) {
    const V theirs = V::load(y + k * V::size());
    JAXDSP_UNROLL
    for (Index i = 0; i < kTogether; ++i) {
      const V difference = theirs - x[k * kRows + i];
      totals[i] += kSquares ? difference * difference : Elementary<T>::abs(difference);
    }
  }
  std::copy_n(totals, kTogether, sums);
}

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 2);
  const Index n = call.results[0].extent(1), m = call.results[0].extent(0);
  const Index features = call.operands.at(0).extent(1), kind = call.integer("kind", 0, 2);
  const auto X = batch.operand<T>(0, {features, n}), Y = batch.operand<T>(1, {features, m});
  const auto C = batch.result<T>(0, {n, m});
  const Index strips = ceil_div(n, kRows);
  const double cycles = batch.rows() * n * m * (1 + 1.0 * features / V::size());

  share(call, batch.rows() * strips, cycles, [&](Tasks& tasks) {
    Scratch<T> x(features * kRows), y(features * V::size());
    for (Index task; tasks.take(task);) {
      const Index row = task / strips, top = task % strips * kRows,
                  height = std::min(kRows, n - top);
      const T *own = X[row] + top, *other = Y[row];
      T* strip = C[row] + top * m;
      for (Index k = 0; k < features; ++k) {
        std::fill(std::copy_n(own + k * n, height, &x[k * kRows]), &x[(k + 1) * kRows], T(0));
      }
      for (Index j = 0; j < m; j += V::size()) {
        for (Index k = 0; k < features; ++k)
          V::load(other + k * m + j, m - j).store(&y[k * V::size()]);
        for (Index i = 0; i < height; i += kTogether) {
          V sums[kTogether];
          (kind ? sum_tile<T, true> : sum_tile<T, false>)(&x[i], y.data(), features, sums);
          for (Index r = 0; r < std::min(kTogether, height - i); ++r) {
            (kind == 2 ? sums[r].sqrt() : sums[r]).store(strip + (i + r) * m + j, m - j);
          }
        }
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(pairwise, run)

}  // namespace jaxdsp
