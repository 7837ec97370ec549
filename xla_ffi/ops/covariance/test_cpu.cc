#include "tests/operation_test.h"

namespace {

template <class T>
void test_covariance(Index mics, Index bins, Index frames) {
  Tensor<std::complex<T>> X = complex_noise<T>({mics, bins, frames}), R({bins, mics, mics});
  Tensor<T> w({bins, frames});
  run("covariance", {X, w, R}, 1, {});
  Check<T> check("covariance", frames);
  for (Index i = 0; i < bins * mics * mics; ++i) {
    const Index f = i / mics / mics, a = i / mics % mics, b = i % mics;
    Complex sum = 0;
    for (Index t = 0; t < frames; ++t) {
      const Complex first = X[(a * bins + f) * frames + t], second = X[(b * bins + f) * frames + t];
      sum += double(w[f * frames + t]) * first * std::conj(second);
    }
    check(R[i], sum);
  }
}

struct CovarianceTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 10; ++trial) {
      const Index mics = pick(1, 4), bins = pick(1, 11);
      test_covariance<T>(mics, bins, signal_size(trial, 250));
    }
  }

  std::vector<Request> random_calls() {
    const Index mics = extent(4);
    const Spec X = operand(complex, {mics, bands, frames}),
               weights = operand(real, {bands, frames});
    return {{"covariance", {X, weights}, {result(complex, {bands, mics, mics})}, {}}};
  }
};
const Registered<CovarianceTest> kCovarianceTest;

}  // namespace
