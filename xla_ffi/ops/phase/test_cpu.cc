#include "tests/operation_test.h"

namespace {

template <class T>
void test_phase(Index n, bool wraps, bool backwards) {
  Tensor<T> hz({n}, 100), turns({n});
  run("phase", {hz, turns}, 1, {{"rate", 30}, {"wraps", wraps}, {"backwards", backwards}});
  Check<T> check("phase", n);
  double sum = 0;
  for (Index i = 0; i < n; ++i) {
    const Index at = backwards ? n - 1 - i : i;
    check(turns[at], wraps ? turns[at] + std::remainder(sum - turns[at], 1) : sum);
    expect(!wraps || std::abs(turns[at]) <= 0.5, "a wrapped phase");
    sum += hz[at] / 30.0;
  }
}

struct PhaseTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 8; ++trial) test_phase<T>(signal_size(trial), trial & 1, trial & 2);
  }

  std::vector<Request> random_calls() {
    return {{"phase", {x}, {y}, {{"rate", 3}, {"wraps", pick(0, 1)}, {"backwards", pick(0, 1)}}}};
  }
};
const Registered<PhaseTest> kPhaseTest;

}  // namespace
