#include "tests/operation_test.h"

namespace {

template <class T>
void test_halves(Index n, Index width) {
  const Index outside = pick(0, 2 * width), before = pick(0, outside), size = n / 2 + width;
  Tensor<T> x({n}), ends({outside}), taps({2, width}), low({size}), high({size});
  Tensor<std::int32_t> length({});
  length[0] = pick(n / 2, n);
  run("halves", {x, length, ends, taps, low, high}, 2, {{"before", before}});
  std::vector<T> z = ends.values;
  z.insert(z.begin() + before, x.values.begin(), x.values.begin() + length[0]);
  z.resize(2 * size + width + outside);
  Check<T> check("halves", n);
  for (Index i = 0; i < size; ++i) {
    double sums[2] = {};
    for (Index k = 0; k < 2 * width; ++k) sums[k / width] += 1.0 * taps[k] * z[2 * i + k % width];
    check(low[i], sums[0]), check(high[i], sums[1]);
  }
}

struct HalvesTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial)
      test_halves<T>(signal_size(trial, 7000), 2 * pick(1, 20));
  }

  std::vector<Request> random_calls() {
    return {{"halves",
             {x, lengths, operand(real, {bands}), operand(real, {2, 2 * order})},
             {out, out},
             {{"before", pick(0, bands)}}}};
  }
};
const Registered<HalvesTest> kHalvesTest;

}  // namespace
