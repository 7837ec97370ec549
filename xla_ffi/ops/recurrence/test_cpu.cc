#include "tests/operation_test.h"

namespace {

template <class T>
void test_two_states(Index samples, bool backwards) {
  Tensor<T> u({1, samples}), v({1, samples}), p({1, samples}), q({1, samples});
  Tensor<T> a({1, samples}, 0.1), b({1, samples}, 0.2), c({1, samples}, 0.2), d({1, samples}, 0.1);
  for (Index n = 0; n < samples; ++n) a[n] -= 0.5, d[n] -= 0.5;
  run("recurrence", {u, v, a, b, c, d, p, q}, 2, {{"backwards", backwards}});
  Check<T> check("recurrence", samples);
  for (Index n = 0; n < samples; ++n) {
    const Index before = backwards ? n + 1 : n - 1;
    const bool first = before < 0 || before == samples;
    const double s = first ? 0 : p[before], t = first ? 0 : q[before];
    check(p[n], (1.0 + a[n]) * s + b[n] * t + u[n]);
    check(q[n], c[n] * s + (1.0 + d[n]) * t + v[n]);
  }
}

struct RecurrenceTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_two_states<T>(samples, trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    const Options direction{{"backwards", pick(0, 1)}};
    return {
        {"recurrence", {x, x, x, operand(real, {n}), x, y}, {y, y}, direction},
    };
  }
};
const Registered<RecurrenceTest> kRecurrenceTest;

}  // namespace
