#include "tests/operation_test.h"

namespace {

// The path must be as likely as the best that a search of all pairs of states finds.
template <class T>
void test_viterbi(Index frames, Index layers, Index bins, Index width) {
  const Index count = layers * bins, below = pick(0, width - 1);
  Tensor<T> observed({frames, count}), first({count}), last({count});
  Tensor<T> steps({layers, layers, bins, width});
  Tensor<std::int32_t> length({}), states({frames});
  length[0] = frames;
  // Only the last state is sure to stay possible.
  for (Index i = 0; i < frames * count; ++i) {
    if ((i + 1) % count && pick(0, i % count < count / 2 ? 20 : 1)) observed[i] = -INFINITY;
  }
  run("viterbi", {observed, length, first, steps, last, states}, 1, {{"below", below}});
  const auto step = [&](Index from, Index to) -> double {
    const Index k = to % bins - from % bins + below, pair = from / bins * layers + to / bins;
    return k < 0 || k >= width ? -INFINITY : steps[(pair * bins + from % bins) * width + k];
  };
  std::vector<double> best(first.values.begin(), first.values.end());
  double own = first[states[0]] + 1.0 * last[states[frames - 1]];
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> next = t > 0 ? std::vector<double>(count, -INFINITY) : best;
    for (Index to = 0; to < count; ++to) {
      for (Index from = 0; t > 0 && from < count; ++from) {
        next[to] = std::max(next[to], best[from] + step(from, to));
      }
      next[to] += observed[t * count + to] + (t == frames - 1 ? 1.0 * last[to] : 0);
    }
    best = next;
    own += observed[t * count + states[t]] + (t > 0 ? step(states[t - 1], states[t]) : 0);
  }
  Check<T>("viterbi", frames)(own, *std::max_element(best.begin(), best.end()));
}

struct ViterbiTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial) {
      test_viterbi<T>(pick(1, 20), pick(1, 2), pick(1, 70), pick(1, 19));
    }
  }

  std::vector<Request> random_calls() {
    const Index layers = pick(1, 2), width = pick(1, 30);
    const Spec ends = operand(real, {layers * order});
    const Spec steps = operand(real, {layers, layers, order, width});
    return {{"viterbi",
             {operand(real, {frames, pick(1, layers * order)}), lengths, ends, steps, ends},
             {result(Type::kInt32, {frames})},
             {{"below", pick(0, width - 1)}}}};
  }
};
const Registered<ViterbiTest> kViterbiTest;

}  // namespace
