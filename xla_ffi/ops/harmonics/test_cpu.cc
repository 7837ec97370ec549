#include "tests/operation_test.h"

namespace {

template <class T>
void test_harmonics(Index n, Index count, bool steady, int order) {
  const Index times = steady ? 1 : n;
  Tensor<T> amplitudes({count, times}), turns({n}, 0.5), hz({n}), x({n}), y({n}),
      products({count, n});
  const Options options{{"nyquist", 4}, {"order", order}};
  run("harmonics", {amplitudes, turns, hz, y}, 1, options);
  run("harmonics_transpose", {x, turns, hz, products}, 1, options);
  Check<T> check("harmonics", n);
  for (Index i = 0; i < n; ++i) {
    double sum = 0;
    for (Index k = 1; k <= count; ++k) {
      const double gain = std::pow(2 * kPi * k, order) * (k * std::abs(hz[i]) < 4);
      const double wave = gain * std::sin(2 * kPi * (1.0 * k * turns[i] + order / 4.0));
      sum += amplitudes[(k - 1) * times + i % times] * wave;
      check(products[(k - 1) * n + i], x[i] * wave);
    }
    check(y[i], sum);
  }
}

struct HarmonicsTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 8; ++trial) {
      test_harmonics<T>(signal_size(trial, 1500), pick(1, 12), trial % 3 == 0, trial % 4);
    }
  }

  std::vector<Request> random_calls() {
    const Options options{{"nyquist", 0.5}, {"order", pick(0, 3)}};
    const Spec amplitudes = operand(real, {order, pick(0, 1) ? n : 1});
    return {{"harmonics", {amplitudes, x, x}, {y}, options},
            {"harmonics_transpose", {x, x, x}, {result(real, {order, n})}, options}};
  }
};
const Registered<HarmonicsTest> kHarmonicsTest;

}  // namespace
