#include "tests/operation_test.h"

namespace {

// The solution must give back the right-hand sides.
template <class T>
void test_solve(Index rows, Index n, Index columns) {
  Tensor<T> a({rows, n, n}), b({rows, n, columns}), x({rows, n, columns});
  for (Index row = 0; row < rows * n; ++row) {
    const Index i = row % n;
    for (Index j = 0; j < i; ++j) a[row * n + j] = a[(row - i + j) * n + i];
    a[row * n + i] += n + 1;
  }
  run("solve", {a, b, x}, 1, {{"loading", 0.5}});
  Check<T> check("solve", n);
  for (Index row = 0; row < rows * n; ++row) {
    const Index first = row - row % n;
    for (Index k = 0; k < columns; ++k) {
      double sum = 0;
      for (Index j = 0; j < n; ++j) {
        sum += 1.0 * a[row * n + j] * x[(first + j) * columns + k];
        sum += 0.5 * a[(first + j) * n + j] * x[row * columns + k];
      }
      check(sum, b[row * columns + k]);
    }
  }
}

struct SolveTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 12; ++trial) {
      const Index rows = pick(1, 19), n = pick(0, 12);
      test_solve<T>(rows, n, pick(1, 5));
    }
  }

  std::vector<Request> random_calls() {
    const Index unknowns = extent(8);
    const Spec a = operand(real, {unknowns, unknowns}), b = operand(real, {unknowns, sections});
    return {{"solve", {a, b}, {result(real, {unknowns, sections})}, {{"loading", 1e-7}}}};
  }
};
const Registered<SolveTest> kSolveTest;

}  // namespace
