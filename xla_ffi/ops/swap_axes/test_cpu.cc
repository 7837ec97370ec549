#include "tests/operation_test.h"

namespace {

template <class T>
void test_swap_axes(Index rows, Index columns) {
  Tensor<T> x({2, rows, columns}), y({2, columns, rows});
  run("swap_axes", {x, y}, 1, {});
  Check<T> check("swap_axes", rows);
  for (Index r = 0; r < 2 * rows; ++r) {
    for (Index c = 0; c < columns; ++c)
      check(y[(r / rows * columns + c) * rows + r % rows], x[r * columns + c]);
  }
}

struct SwapAxesTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial, 400);
      test_swap_axes<T>(samples, pick(1, trial % 2 ? 9 : 300));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"swap_axes", {operand(real, {taps, frames})}, {result(real, {frames, taps})}, {}},
    };
  }
};
const Registered<SwapAxesTest> kSwapAxesTest;

}  // namespace
