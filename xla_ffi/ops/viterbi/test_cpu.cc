#include "tests/operation_test.h"

namespace {

// The path must be as likely as the best that a search of all pairs of states finds.
template <class T>
void test_viterbi(Index frames, Index bins, Index reach) {
  const Index width = 2 * reach + 1;
  const T least = -1.5;
  Tensor<T> voiced({frames, bins}), unvoiced({frames}), moves({2, width}), leaving({bins});
  Tensor<std::int32_t> length({}), states({frames});
  length[0] = frames, moves[reach] = 0;
  run("viterbi", {voiced, unvoiced, length, moves, leaving, states}, 1, {{"least", least}});
  const auto seen = [&](Index t, Index state) -> double {
    return state < bins ? std::log(std::max<double>(voiced[t * bins + state], 0)) : unvoiced[t];
  };
  const auto step = [&](Index from, Index to) -> double {
    const Index k = to % bins - from % bins + reach;
    if (k < 0 || k >= width) return -INFINITY;
    const T cost = leaving[from % bins] + moves[(from / bins != to / bins) * width + k];
    return cost >= least ? cost : -INFINITY;
  };
  std::vector<double> best(2 * bins);
  double own = 0;
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> next(2 * bins, t > 0 ? -INFINITY : 0);
    for (Index to = 0; to < 2 * bins; ++to) {
      for (Index from = 0; t > 0 && from < 2 * bins; ++from) {
        next[to] = std::max(next[to], best[from] + step(from, to));
      }
      next[to] += seen(t, to);
    }
    best = next;
    own += seen(t, states[t]) + (t > 0 ? step(states[t - 1], states[t]) : 0);
  }
  Check<T>("viterbi", frames)(own, *std::max_element(best.begin(), best.end()));
}

struct ViterbiTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial) {
      test_viterbi<T>(pick(1, 20), pick(1, 70), pick(0, 9));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"viterbi",
         {operand(real, {frames, order}),
          operand(real, {frames}),
          lengths,
          {real, {2, 2 * sections - 1}},
          {real, {order}}},
         {result(Type::kInt32, {frames})},
         {{"least", -0.02}}},
    };
  }
};
const Registered<ViterbiTest> kViterbiTest;

}  // namespace
