#include "tests/operation_test.h"

namespace {

template <class T>
void test_logarithm(Index size, Index terms) {
  Tensor<T> x({2, 1, size}), floors({1, terms}), y({2, 1, size});
  for (T& value : x.values) value = std::exp(30 * value);
  floors.values = {T(1e-8), T(1e-6)}, floors.values.resize(terms);
  const Index lost = size + pick(0, size - 1);
  x[lost] = NAN;
  run("logarithm", {x, floors, y}, 1, {{"scale", 2}, {"reference", 3}});
  const double peak = *std::max_element(&x[0], &x[size]);
  const double least = std::max(1e-8, terms == 2 ? 1e-6 * peak : 0);
  Check<T> check("logarithm", size);
  for (Index i = 0; i < size; ++i) {
    check(y[i], 2 * std::log(std::max<double>(x[i], least) / 3));
    check(100 * std::isnan(y[size + i]), 100 * (terms == 2 || size + i == lost));
  }
}

struct LogarithmTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_logarithm<T>(1 + 12 * samples, 1 + trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"logarithm",
         {operand(real, {bands, taps}), {real, {1, 1, pick(1, 2)}, {1}}},
         {result(real, {bands, taps})},
         {{"scale", 2}, {"reference", 3}}},
    };
  }
};
const Registered<LogarithmTest> kLogarithmTest;

}  // namespace
