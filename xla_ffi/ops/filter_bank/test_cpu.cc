#include "tests/operation_test.h"

namespace {

// Later filters are longer, and the first has only zeros.
template <class T>
void test_filter_bank(Index n, Index filters, Index width) {
  const Index start = pick(0, width - 1);
  Tensor<T> x({n}), taps({filters, width}), y({filters, n});
  for (Index i = 0; i < filters * width; ++i) {
    if (std::abs(2 * (i % width) - width) * filters >= i / width * width) taps[i] = 0;
  }
  run("filter_bank", {x, taps, y}, 1, {{"start", start}});
  Check<T> check("filter_bank", n);
  for (Index i = 0; i < filters * n; i += 7) {
    double sum = 0;
    for (Index k = 0; k < width; ++k) {
      const Index at = i % n + start - k;
      if (at >= 0 && at < n) sum += 1.0 * taps[i / n * width + k] * x[at];
    }
    check(y[i], sum);
  }
  if (filters % 2) return;
  Tensor<std::complex<T>> z({filters / 2, n});
  run("filter_bank", {x, taps, z}, 1, {{"start", start}});
  for (Index i = 0; i < filters / 2 * n; ++i) {
    check(z[i].real(), y[i + i / n * n]);
    check(z[i].imag(), y[i + i / n * n + n]);
  }
}

struct FilterBankTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 7; ++trial) {
      test_filter_bank<T>(signal_size(trial, 5000), pick(1, 20), pick(1, 90));
    }
  }

  std::vector<Request> random_calls() {
    return {{"filter_bank",
             {x, {real, {order, window}}},
             {result(real, {order, n})},
             {{"start", pick(0, window - 1)}}},
            {"filter_bank",
             {x, {real, {2 * order, window}}},
             {result(complex, {order, n})},
             {{"start", pick(0, window - 1)}}}};
  }
};
const Registered<FilterBankTest> kFilterBankTest;

}  // namespace
