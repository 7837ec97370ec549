#include "tests/operation_test.h"

namespace {

template <class T>
void test_nonnegative(Index m, Index n, Index frames, Index rounds) {
  Tensor<T> start({n, frames}), b({m, frames}), A({m, n}), steps({n}, 0.02), result({n, frames});
  for (T& entry : A.values) entry = std::max(entry, T(0));
  run("nonnegative", {start, b, A, steps, result}, 1, {{"rounds", rounds}});
  Check<T> check("nonnegative", n);
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> x(n);
    for (Index j = 0; j < n; ++j) x[j] = std::max<double>(start[j * frames + t], 0);
    std::vector<double> z = x;
    for (Index round = 0; round < rounds; ++round) {
      std::vector<double> next = z;
      for (Index i = 0; i < m; ++i) {
        double residual = b[i * frames + t];
        for (Index j = 0; j < n; ++j) residual -= A[i * n + j] * z[j];
        for (Index j = 0; j < n; ++j) next[j] += residual * steps[j] * A[i * n + j];
      }
      for (Index j = 0; j < n; ++j) {
        next[j] = std::max(next[j], 0.0);
        z[j] = next[j] + round / (round + 3.0) * (next[j] - x[j]);
      }
      x = next;
    }
    for (Index j = 0; j < n; ++j) check(result[j * frames + t], x[j]);
  }
}

struct NonnegativeTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 6; ++trial) {
      test_nonnegative<T>(pick(1, 9), pick(1, 20), signal_size(trial, 40), trial);
    }
  }

  std::vector<Request> random_calls() {
    const Spec start = operand(real, {order, frames}), b = operand(real, {bands, frames});
    return {{"nonnegative",
             {start, b, {real, {bands, order}}, {real, {order}}},
             {result(real, {order, frames})},
             {{"rounds", pick(0, 3)}}}};
  }
};
const Registered<NonnegativeTest> kNonnegativeTest;

}  // namespace
