#include "tests/operation_test.h"

namespace {

template <class T>
void test_pairwise(Index features, Index n, Index m, int kind) {
  Tensor<T> X({features, n}), Y({features, m}), C({n, m});
  run("pairwise", {X, Y, C}, 1, {{"kind", kind}});
  Check<T> check("pairwise", n);
  for (Index cell = 0; cell < n * m; ++cell) {
    double sum = 0;
    for (Index k = 0; k < features; ++k) {
      sum += std::pow(std::abs(1.0 * X[k * n + cell / m] - Y[k * m + cell % m]), kind ? 2 : 1);
    }
    check(C[cell], kind == 2 ? std::sqrt(sum) : sum);
  }
}

struct PairwiseTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 9; ++trial) {
      test_pairwise<T>(pick(1, 9), signal_size(trial, 70), pick(1, 40), trial % 3);
    }
  }

  std::vector<Request> random_calls() {
    return {{"pairwise",
             {operand(real, {bands, frames}), operand(real, {bands, taps})},
             {result(real, {frames, taps})},
             {{"kind", pick(0, 2)}}}};
  }
};
const Registered<PairwiseTest> kPairwiseTest;

}  // namespace
