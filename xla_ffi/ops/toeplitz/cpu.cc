// toeplitz: x with sum_j r[|i - j|] x[j] = b[i], by Levinson's recursion (1947) in double
// precision. If rounding leaves no prediction error, the recursion stops and the later unknowns are
// zero.
//
// Operands: r (n), b (n). Result: x (n).
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

using V = Vector<double>;

// `b` is zero from `count` to the end of a vector.
double dot(const double* a, const double* b, Index count) {
  V sum = 0.0;
  for (Index i = 0; i < count; i += V::size()) sum += V::load(a + i) * V::load(b + i);
  return sum.sum();
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index n = call.results[0].extent(0), room = n + V::size();
  const auto r = batch.operand<T>(0, {n}), b = batch.operand<T>(1, {n});
  const auto solutions = batch.result<T>(0, {n});

  share(call, batch.rows(), 4.0 / V::size() * batch.rows() * n * n, [&](Tasks& tasks) {
    const Scratch<double> memory(4 * room);
    double *x = memory.data(), *forward = x + room, *mirror = forward + room, *lags = mirror + room;
    for (Index row; n > 0 && tasks.take(row);) {
      std::fill_n(memory.data(), 4 * room, 0.0);
      std::reverse_copy(r[row], r[row] + n, lags);
      forward[0] = mirror[n - 1] = 1;
      double error = r[row][0];
      for (Index m = 0; m < n && !(error <= 0); ++m) {
        // The predictor of order m, reversed, and r[m], ..., r[0].
        double *backward = mirror + n - 1 - m, *equation = lags + n - 1 - m;
        if (m > 0) {
          const double k = -dot(equation, forward, m) / error;
          for (Index i = 0; i <= m; ++i) {
            const double ahead = forward[i], behind = backward[i];
            forward[i] = ahead + k * behind, backward[i] = behind + k * ahead;
          }
          if ((error *= 1 - k * k) <= 0) break;
        }
        const double step = (b[row][m] - dot(equation, x, m)) / error;
        for (Index i = 0; i <= m; ++i) x[i] += step * backward[i];
      }
      std::copy_n(x, n, solutions[row]);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(toeplitz, run)

}  // namespace jaxdsp
