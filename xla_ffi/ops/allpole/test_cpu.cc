#include "tests/operation_test.h"

namespace {

template <class T>
void test_allpole(Index samples, Index order) {
  Tensor<T> x({1, samples}), a({1, order, samples}, 0.9 / order), y({1, samples}), z({1, samples});
  run("allpole", {x, a, y}, 1, {{"transposed", 0}});
  run("allpole", {x, a, z}, 1, {{"transposed", 1}});
  Check<T> check("allpole", samples);
  for (Index n = 0; n < samples; ++n) {
    double lower = y[n], upper = z[n];
    for (Index k = 1; k <= order; ++k) {
      if (n >= k) lower += a[(k - 1) * samples + n] * y[n - k];
      if (n + k < samples) upper += a[(k - 1) * samples + n + k] * z[n + k];
    }
    check(lower, x[n]);
    check(upper, x[n]);
  }
}

struct AllpoleTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_allpole<T>(samples, pick(1, 20));
    }
  }

  std::vector<Request> random_calls() {
    const Options direction{{"transposed", pick(0, 1)}};
    return {
        {"allpole", {x, operand(real, {order, n})}, {y}, direction},
        {"allpole",
         {operand(complex, {n}), operand(complex, {order, sections})},
         {result(complex, {n})},
         {{"transposed", 0}}},
    };
  }
};
const Registered<AllpoleTest> kAllpoleTest;

}  // namespace
