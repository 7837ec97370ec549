#include "tests/operation_test.h"

namespace {

template <class T>
void test_interpolate(Index samples, Index size) {
  Tensor<T> halves({1, 2, samples}), table({8, 2, 8}), y({1, size});
  auto step = integers({std::int32_t(pick(0, 5000))});
  run("interpolate", {halves, step, table, y}, 1, {{"bits", 10}});
  Check<T> check("interpolate", size);
  for (Index m = 0; m < size; ++m) {
    const double u = m * step[0] % 1024 / 1024.0 - 0.5;
    double sum = 0;
    for (Index t = 0, n = m * step[0] / 1024; t < 16 && n < 2 * samples; ++t, ++n) {
      for (int d = 0; d < 8; ++d) {
        sum += halves[n % 2 * samples + n / 2] * table[16 * d + t % 2 * 8 + t / 2] *
               std::pow(u, 7 - d);
      }
    }
    check(y[m], sum);
  }
}

struct InterpolateTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_interpolate<T>(samples, pick(0, 900));
    }
  }

  std::vector<Request> random_calls() {
    const Options rates{{"bits", pick(0, 24)}};
    return {
        {"interpolate", {operand(real, {2, n}), counts, {real, {8, 2, 8}}}, {out}, rates},
    };
  }
};
const Registered<InterpolateTest> kInterpolateTest;

}  // namespace
