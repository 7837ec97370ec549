#include <numeric>

#include "tests/operation_test.h"

namespace {

template <class T>
void test_extremes(std::int32_t bins, Index frames) {
  const std::int32_t first = pick(0, bins - 1), taken = pick(1, bins - first);
  Tensor<T> S({bins, frames}), lowest({1, frames}), highest({1, frames});
  Tensor<std::int32_t> bands({1, 3});
  bands.values = {first, bins, taken};
  run("extremes", {S, bands, lowest, highest}, 2, {});
  Check<T> check("extremes", frames);
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> band;
    for (Index k = first; k < bins; ++k) band.push_back(S[k * frames + t]);
    std::sort(band.begin(), band.end());
    check(lowest[t], std::accumulate(band.begin(), band.begin() + taken, 0.0) / taken);
    check(highest[t], std::accumulate(band.end() - taken, band.end(), 0.0) / taken);
  }
}

struct ExtremesTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial) {
      test_extremes<T>(pick(1, 40), pick(0, 150));
    }
  }

  std::vector<Request> random_calls() {
    const std::int32_t gap = pick(1, 3);
    return {
        {"extremes",
         {operand(real, {order + 2, taps}),
          {Type::kInt32, {2, 3}, {0, 3, gap, 1, std::int32_t(order + 2), 2}}},
         {result(real, {2, taps}), result(real, {2, taps})},
         {}},
    };
  }
};
const Registered<ExtremesTest> kExtremesTest;

}  // namespace
