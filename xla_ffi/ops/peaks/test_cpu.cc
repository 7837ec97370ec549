#include "tests/operation_test.h"

namespace {

// In noise there are no ties, so a base is the one lowest sample between higher ones.
template <class T>
void test_peaks(Index samples) {
  Tensor<T> x({1, samples}), levels({1, samples});
  Tensor<std::int32_t> peaks({1, samples}), sizes = peaks, lefts = peaks, rights = peaks;
  Tensor<std::int32_t> starts = peaks, ends = peaks, count({1});
  auto lengths = integers({std::int32_t(samples)});
  run("maxima", {x, lengths, peaks, sizes, count}, 3, {});
  run("bases", {x, lengths, peaks, count, lefts, rights}, 2, {{"reach", samples}});
  run("crossings", {x, peaks, count, levels, lefts, rights, starts, ends}, 2, {});
  Index j = 0;
  bool good = true;
  const auto first = x.values.begin(), last = x.values.end();
  for (Index n = 1; n + 1 < samples; ++n) {
    if (x[n] < x[n - 1] || x[n] < x[n + 1]) continue;
    const auto higher = [&](T v) { return v > x[n]; };
    const auto low = [&](T v) { return v <= levels[j]; };
    const auto back = std::make_reverse_iterator(first + n + 1);
    const auto left = std::min_element(back, std::find_if(back, x.values.rend(), higher));
    const auto right = std::min_element(first + n, std::find_if(first + n, last, higher));
    good &= peaks[j] == n && sizes[j] == 1 && lefts[j] == n - (left - back) &&
            rights[j] == right - first;
    good &= starts[j] == n - (std::find_if(back, left, low) - back);
    good &= ends[j] == std::find_if(first + n, right, low) - first;
    ++j;
  }
  expect(good && count[0] == j, "peaks");

  auto at = integers({1, 3, 5, 8}), order = integers({0, 2, 3, 1}), kept = at;
  Tensor<std::int32_t> four({});
  four[0] = 4;
  run("spaced", {at, four, order, kept}, 1, {{"distance", 3}});
  expect(kept.values == std::vector<std::int32_t>{0, 1, 0, 1}, "spaced");
}

struct PeaksTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_peaks<T>(samples / 5);
    }
  }

  std::vector<Request> random_calls() {
    const Spec peaks = operand(Type::kInt32, {taps}), places = result(Type::kInt32, {taps});
    const Index up = extent(300, 1);
    return {
        {"bases", {x, lengths, peaks, counts}, {places, places}, {{"reach", size}}},
        {"crossings",
         {x, peaks, counts, operand(real, {taps}), peaks, peaks},
         {places, places},
         {}},
        {"maxima", {x, lengths}, {places, places, result(Type::kInt32, {})}, {}},
        {"spaced", {peaks, counts, peaks}, {places}, {{"distance", up}}},
    };
  }
};
const Registered<PeaksTest> kPeaksTest;

}  // namespace
