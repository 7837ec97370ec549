#include "tests/operation_test.h"

namespace {

template <class T>
void test_correlate(Index samples, Index size, Index taps) {
  const Index left = pick(0, 50);
  Tensor<T> x({1, samples}), h({1, taps}), y({1, size});
  run("correlate", {x, h, y}, 1, {{"left", left}});
  Check<T> check("correlate", taps);
  for (Index m = 0; m < size; ++m) {
    double sum = 0;
    for (Index t = 0, n = m - left; t < taps; ++t, ++n) {
      if (n >= 0 && n < samples) sum += double(h[t]) * x[n];
    }
    check(y[m], sum);
  }
}

struct CorrelateTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_correlate<T>(samples, pick(0, 1) * pick(0, 2200), trial == 9 ? 600 : pick(0, 100));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"correlate", {x, operand(real, {taps})}, {out}, {{"left", pick(-50, 900)}}},
    };
  }
};
const Registered<CorrelateTest> kCorrelateTest;

}  // namespace
