#include "tests/operation_test.h"

namespace {

// Troughs of heights 0.6 and 0.3 at lags 4 and 8, an octave apart, under four thresholds.
template <class T>
void test_troughs() {
  Tensor<T> d({7}), masses({4}), found({3});
  d.values = {1, 0.6, 1, 1, 1, 0.3, 1};
  masses.values = {0.4, 0.3, 0.2, 0.1};
  run("troughs", {d, masses, found}, 1,
      {{"shortest", 3}, {"top", 3}, {"octave", 2}, {"q", 0.5}, {"fallback", 0.1}});
  Check<T> check("troughs", 7);
  check(found[0], 0.1 * 0.4 + 0.3 + (0.2 + 0.1) / 3);
  check(found[1], 0);
  check(found[2], (0.2 + 0.1) * 2 / 3);
}

struct TroughsTest : RandomShapes {
  template <class T>
  static void check_definition() {
    test_troughs<T>();
  }

  std::vector<Request> random_calls() {
    return {
        {"troughs",
         {operand(real, {taps}), {real, {frames}}},
         {result(real, {bands})},
         {{"shortest", order}, {"top", 8}, {"octave", 12}, {"q", 0.2}, {"fallback", 0.01}}},
    };
  }
};
const Registered<TroughsTest> kTroughsTest;

}  // namespace
