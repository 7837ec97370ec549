#include "tests/operation_test.h"

namespace {

template <class T>
void test_conv1d(Index channels, Index samples, Index outputs, Index taps, Index hop) {
  const Index left = pick(0, taps + 2), size = samples / hop + 2, dilation = pick(1, 2);
  Tensor<T> x({2, channels, samples}), w({1, outputs, channels, taps}), y({2, outputs, size});
  run("conv1d", {x, w, y}, 1, {{"hop", hop}, {"left", left}, {"dilation", dilation}});
  Check<T> check("conv1d", samples);
  for (Index i = 0; i < 2 * outputs * size; ++i) {
    const Index row = i / size / outputs, output = i / size % outputs;
    double sum = 0;
    for (Index j = 0; j < channels * taps; ++j) {
      const Index at = i % size * hop + j % taps * dilation - left;
      if (at < 0 || at >= samples) continue;
      sum +=
          double(w[output * channels * taps + j]) * x[(row * channels + j / taps) * samples + at];
    }
    check(y[i], sum);
  }
}

struct Conv1DTest : RandomShapes {
  template <class T>
  static void check_definition() {
    test_conv1d<T>(70, 300, 9, 5, 2);
    test_conv1d<T>(1, 3000, 2, 700, 1);
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial, 400);
      test_conv1d<T>(pick(0, 4), samples, pick(0, 9), pick(1, 12), trial % 2 ? 1 : pick(2, 9));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"conv1d",
         {operand(real, {sections, n}), operand(real, {order / 2, sections, order})},
         {result(real, {order / 2, taps})},
         {{"hop", pick(1, 9)}, {"left", pick(0, 30)}, {"dilation", pick(1, 3)}}},
    };
  }
};
const Registered<Conv1DTest> kConv1DTest;

}  // namespace
