#include "tests/operation_test.h"

namespace {

// Pulses in faint noise are the chain, even across one that is missing.
template <class T>
void test_beats(Index pulses, std::int32_t period) {
  const Index frames = pulses * period + 2;
  Tensor<T> scores({frames}, 1e-4), tightness({});
  Tensor<std::int32_t> length({}), periods({}), chain({frames});
  length[0] = frames, periods[0] = period, tightness[0] = 1000;
  for (Index t = 1; t < frames; t += period) scores[t] = t != 1 + 2 * period;
  run("beats", {scores, length, periods, tightness, chain}, 1, {});
  bool good = true;
  for (Index t = 0; t < frames; ++t) good &= chain[t] == (t % period == 1);
  expect(good, "beats, period " + std::to_string(period));
}

struct BeatsTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial) {
      test_beats<T>(pick(5, 20), pick(4, 30));
    }
  }

  std::vector<Request> random_calls() {
    const Spec places = result(Type::kInt32, {taps});
    return {
        {"beats", {operand(real, {taps}), lengths, counts, operand(real, {})}, {places}, {}},
    };
  }
};
const Registered<BeatsTest> kBeatsTest;

}  // namespace
