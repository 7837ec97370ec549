#include "tests/operation_test.h"

namespace {

// What is left must be orthogonal to every earlier frame that the prediction uses. The adjoint is
// held against a central difference, in double precision.
template <class T>
void test_prediction(Index mics, Index bins, Index taps, Index delay) {
  const Index frames = 130, count = mics * bins * frames;
  auto Y = complex_noise<T>({1, mics, bins, frames}), X = Y, dY = Y;
  Tensor<T> w({1, bins, frames}), dw = w;
  for (T& weight : w.values) weight += 2;
  auto lengths = integers({std::int32_t(pick(100, frames))});
  const Options options{{"taps", taps}, {"delay", delay}};
  run("prediction", {Y, w, lengths, X}, 1, options);
  Check<T> check("prediction", taps);
  for (Index row = 0; row < mics * bins; ++row) {
    for (Index t = 0; t < delay; ++t) check(X[row * frames + t], Y[row * frames + t]);
    for (Index u = 0; u < taps * mics; ++u) {
      const Index shift = delay + u / mics, past = (u % mics * bins + row % bins) * frames - shift;
      Complex sum = 0;
      for (Index t = shift; t < frames; ++t) {
        sum += Complex(w[row % bins * frames + t] * X[row * frames + t] * std::conj(Y[past + t]));
      }
      check(sum / double(frames), 0);
    }
  }
  if constexpr (sizeof(T) == 8) {
    auto g = complex_noise<T>({1, mics, bins, frames}), direction = complex_noise<T>({count});
    run("prediction_adjoint", {Y, w, lengths, g, dY, dw}, 2, options);
    double slope = 0, rise = 0;
    for (Index i = 0; i < count; ++i) slope += (dY[i] * direction[i]).real();
    for (Index i = 0; i < bins * frames; ++i) slope += dw[i] * direction[i].imag();
    for (const double step : {1e-6, -1e-6}) {
      auto moved = Y;
      auto weights = w;
      for (Index i = 0; i < count; ++i) moved[i] += step * direction[i];
      for (Index i = 0; i < bins * frames; ++i) weights[i] += step * direction[i].imag();
      run("prediction", {moved, weights, lengths, X}, 1, options);
      for (Index i = 0; i < count; ++i) rise += (g[i] * X[i]).real() / (2 * step);
    }
    expect(std::abs(slope - rise) < 1e-6 * (1 + std::abs(rise)), "prediction_adjoint");
  }
}

struct PredictionTest : RandomShapes {
  template <class T>
  static void check_definition() {
    test_prediction<T>(1, 2, 15, 1);
    for (int trial = 0; trial < 5; ++trial) {
      const Index mics = pick(1, 3), bins = pick(1, 9), taps = pick(1, 5);
      test_prediction<T>(mics, bins, taps, pick(1, 7));
    }
  }

  std::vector<Request> random_calls() {
    const Shape core{extent(2), extent(12), frames}, plane{core[1], frames};
    const Spec Y = operand(complex, core), weights = operand(real, plane),
               X = result(complex, core);
    const Options options{{"taps", pick(1, 3)}, {"delay", pick(1, 9)}};
    return {
        {"prediction", {Y, weights, lengths}, {X}, options},
        {"prediction_adjoint", {Y, weights, lengths, X}, {X, result(real, plane)}, options},
    };
  }
};
const Registered<PredictionTest> kPredictionTest;

}  // namespace
