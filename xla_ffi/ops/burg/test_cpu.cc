#include "tests/operation_test.h"

namespace {

// Each stage's errors are computed afresh, by the polynomial so far and by its mirror image.
template <class T>
void test_burg(Index samples, Index order) {
  Tensor<T> x({1, samples}), found({1, order + 1});
  auto lengths = integers({std::int32_t(pick(0, samples))});
  run("burg", {x, lengths, found}, 1, {{"floor", 0}});
  std::vector<double> a{1};
  for (Index m = 1; m <= order; ++m) {
    double energy = 1e-300, cross = 0;
    for (Index n = m; n < lengths[0]; ++n) {
      double f = 0, b = 0;
      for (Index i = 0; i < m; ++i) f += a[i] * x[n - i], b += a[i] * x[n - m + i];
      energy += f * f + b * b, cross += f * b;
    }
    a.push_back(0);
    const std::vector<double> mirrored(a.rbegin(), a.rend());
    for (Index i = 0; i <= m; ++i) a[i] -= 2 * cross / energy * mirrored[i];
  }
  Check<T> check("burg", samples);
  for (Index i = 0; i <= order; ++i) check(found[i], a[i]);
}

struct BurgTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_burg<T>(samples, pick(1, 12));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"burg", {x, lengths}, {result(real, {order})}, {{"floor", 1e-11}}},
    };
  }
};
const Registered<BurgTest> kBurgTest;

}  // namespace
