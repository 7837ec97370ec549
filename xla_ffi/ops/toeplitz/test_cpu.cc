#include "tests/operation_test.h"

namespace {

// The solution must give back the right-hand side.
template <class T>
void test_toeplitz(Index n) {
  Tensor<T> r({n}), b({n}), x({n});
  if (n > 0) r[0] = 2 * n;
  run("toeplitz", {r, b, x}, 1, {});
  Check<T> check("toeplitz", n);
  for (Index i = 0; i < n; ++i) {
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += 1.0 * r[std::abs(i - j)] * x[j];
    check(sum, b[i]);
  }
}

struct ToeplitzTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 12; ++trial) test_toeplitz<T>(signal_size(trial, 90));
  }

  std::vector<Request> random_calls() {
    const Spec r = operand(real, {taps}), b = operand(real, {taps});
    return {{"toeplitz", {r, b}, {result(real, {taps})}, {}}};
  }
};
const Registered<ToeplitzTest> kToeplitzTest;

}  // namespace
