#include "tests/operation_test.h"

namespace {

template <class T>
void test_standardise(Index samples) {
  Tensor<T> x({1, samples}), y({1, samples});
  const std::int32_t length = pick(0, samples);
  auto lengths = integers({length});
  for (Index n = 0; n < samples; ++n) x[n] += 100 + n / 3000;
  run("standardise", {x, lengths, y}, 1,
      {{"ddof", 1}, {"inner", 0.1}, {"outer", 0.2}, {"divides", 1}});
  double mean = 0, variance = 0;
  for (Index n = 0; n < length; ++n) mean += double(x[n]) / length;
  for (Index n = 0; n < length; ++n) variance += std::pow(x[n] - mean, 2) / std::max(length - 1, 1);
  Check<T> check("standardise", samples);
  for (Index n = 0; n < samples; ++n) {
    check(y[n], n < length ? (x[n] - mean) / (std::sqrt(variance + 0.1) + 0.2) : 0);
  }
}

struct StandardiseTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial, 400);
      test_standardise<T>(samples * trial * 3);
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"standardise",
         {x, lengths},
         {y},
         {{"ddof", pick(0, 1)}, {"inner", 0}, {"outer", 1e-5}, {"divides", pick(0, 1)}}},
    };
  }
};
const Registered<StandardiseTest> kStandardiseTest;

}  // namespace
