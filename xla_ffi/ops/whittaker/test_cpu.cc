#include "tests/operation_test.h"

namespace {

// The solution must give back the right-hand side.
template <class T>
void test_whittaker(Index n, Index order) {
  Tensor<T> b({n}), weights({n}), lamb({}), x({n}), terms({2});
  for (T& weight : weights.values) weight += 2;
  lamb[0] = 0.5;
  run("whittaker", {b, weights, lamb, x, terms}, 2, {{"order", order}});
  std::vector<double> v(x.values.begin(), x.values.end());
  for (Index k = 0; k < order; ++k) {
    for (Index i = 0; i + 1 < n - k; ++i) v[i] = v[i + 1] - v[i];
    v[n - k - 1] = 0;
  }
  double roughness = 0;
  for (const double u : v) roughness += u * u;
  for (Index k = 0; k < order; ++k) {
    for (Index i = n - 1; i >= 0; --i) v[i] = (i > 0 ? v[i - 1] : 0) - v[i];
  }
  Check<T> check("whittaker", n);
  for (Index i = 0; i < n; ++i) check(1.0 * weights[i] * x[i] + lamb[0] * v[i], b[i]);
  check(terms[0], lamb[0] * roughness);
}

struct WhittakerTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 9; ++trial) test_whittaker<T>(pick(4, 90), 1 + trial % 3);
  }

  std::vector<Request> random_calls() {
    Spec weights = operand(real, {n}), lamb = operand(real, {});
    weights.integers = lamb.integers = {3000};  // Both must be positive.
    return {{"whittaker", {x, weights, lamb}, {y, result(real, {2})}, {{"order", pick(1, 8)}}}};
  }
};
const Registered<WhittakerTest> kWhittakerTest;

}  // namespace
