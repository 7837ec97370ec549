#include "tests/operation_test.h"

namespace {

template <class T>
void test_follow(Index samples) {
  Tensor<T> x({1, samples}), attack({1}), release({1}), start({1}), followed({1, samples});
  attack[0] = 0.5, release[0] = 0.9;
  run("follow", {x, attack, release, start, followed}, 1, {});
  Check<T> check("follow", samples);
  double level = start[0];
  for (Index n = 0; n < samples; ++n) {
    level += (1.0 - (x[n] > level ? attack[0] : release[0])) * (x[n] - level);
    check(followed[n], level);
  }
}

struct FollowTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_follow<T>(samples);
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"follow", {x, operand(real, {}), operand(real, {}), operand(real, {})}, {y}, {}},
    };
  }
};
const Registered<FollowTest> kFollowTest;

}  // namespace
