#include "tests/operation_test.h"

namespace {

template <class T>
void test_vocoder(Index time, Index size) {
  Tensor<std::complex<T>> x({1, 1, time}), y({1, 1, size}), start({1, 1}), end({1, 1});
  start[0] = T(pick(0, 1)) * std::complex<T>(root(pick(0, 99), 100));
  Tensor<T> shares({1, size});
  Tensor<std::int32_t> frames({1, size});
  for (auto& value : x.values) value *= std::complex<T>(root(pick(0, 99), 100));
  for (auto& frame : frames.values) frame = pick(0, time);
  auto lengths = integers({std::int32_t(pick(0, time))}),
       counts = integers({std::int32_t(pick(0, size))});
  run("vocoder", {x, lengths, counts, frames, shares, start, y, end}, 2, {});
  Check<T> check("vocoder", size);
  const auto at = [&](Index n) { return n < lengths[0] ? Complex(x[n]) : 0; };
  double phase = std::arg(start[0] == T(0) ? at(0) : Complex(start[0]));
  for (Index t = 0; t < size; ++t) {
    const Complex a = at(frames[t]), b = at(frames[t] + 1);
    const double magnitude = std::abs(a) + shares[t] * (std::abs(b) - std::abs(a));
    check(y[t], t < counts[0] ? magnitude * std::polar(1.0, phase) : 0);
    if (t < counts[0]) phase += std::arg(b) - std::arg(a);
  }
  check(end[0], std::polar(1.0, phase));
}

template <class T>
void test_locked_vocoder(Index bins, Index time, Index size) {
  Tensor<std::complex<T>> X({bins, time}), y({bins, size}), start({bins}, 0), end({bins});
  Tensor<T> imaginary({bins, time}), shares({size});
  Tensor<std::int32_t> length({}), count({}), frames({size});
  length[0] = time, count[0] = size;
  for (Index i = 0; i < bins * time; ++i) X[i].imag(imaginary[i]);
  for (std::int32_t& frame : frames.values) frame = pick(0, time - 2);
  run("locked_vocoder", {X, length, count, frames, shares, start, y, end}, 2, {});
  const auto at = [&](Index k, Index n) {
    return k < 0 || k == bins ? 0 : Complex(X[k * time + n]);
  };
  Check<T> check("locked_vocoder", size);
  std::vector<double> turns(bins);
  for (Index t = 0; t < size; ++t) {
    const Index n = frames[t];
    const std::vector<double> earlier = turns;
    for (Index k = 0; k < bins; ++k) {
      Index peak = 3 * bins;
      for (Index p = 0; p < bins; ++p) {
        const bool high = abs(at(p, n)) > abs(at(p - 1, n)) && abs(at(p, n)) >= abs(at(p + 1, n));
        if (high && std::abs(p - k) < std::abs(peak - k)) peak = p;
      }
      turns[k] = earlier[peak] + arg(at(peak, t > 0 ? frames[t - 1] + 1 : 0) / at(peak, n));
      const double level = abs(at(k, n)) + shares[t] * (abs(at(k, n + 1)) - abs(at(k, n)));
      check(y[k * size + t], level * std::polar(1.0, arg(at(k, n)) + turns[k]));
      if (t == size - 1) check(end[k], std::polar(1.0, arg(at(k, n + 1)) + turns[k]));
    }
  }
}

struct VocoderTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_vocoder<T>(samples / 10, pick(0, 300));
    }
    for (int trial = 0; trial < 10; ++trial) {
      test_locked_vocoder<T>(pick(1, 20), pick(2, 20), pick(0, 30));
    }
  }

  std::vector<Request> random_calls() {
    return {
        {"locked_vocoder",
         {operand(complex, {bands, frames}), lengths, counts, operand(Type::kInt32, {taps}),
          operand(real, {taps}), operand(complex, {bands})},
         {result(complex, {bands, taps}), result(complex, {bands})},
         {}},
        {"vocoder",
         {operand(complex, {bands, frames}), lengths, counts, operand(Type::kInt32, {taps}),
          operand(real, {taps}), operand(complex, {bands})},
         {result(complex, {bands, taps}), result(complex, {bands})},
         {}},
    };
  }
};
const Registered<VocoderTest> kVocoderTest;

}  // namespace
