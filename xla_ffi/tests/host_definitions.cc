// Checks the kernels that only the host uses against their definitions.
#include <limits>

#include "../kernels/operation.h"
#include "tensor.h"

namespace {

using namespace jaxdsp::formula;

template <class T>
void test_conv1d(Index channels, Index samples, Index outputs, Index taps, Index hop) {
  const Index left = pick(0, taps + 2), size = samples / hop + 2, dilation = pick(1, 2);
  Tensor<T> x({2, channels, samples}), w({1, outputs, channels, taps}), y({2, outputs, size});
  run("conv1d", {x, w, y}, 1, {{"hop", hop}, {"left", left}, {"dilation", dilation}});
  Check<T> check("conv1d", samples);
  for (Index i = 0; i < 2 * outputs * size; ++i) {
    const Index row = i / size / outputs, output = i / size % outputs;
    double sum = 0;
    for (Index j = 0; j < channels * taps; ++j) {
      const Index at = i % size * hop + j % taps * dilation - left;
      if (at < 0 || at >= samples) continue;
      sum +=
          double(w[output * channels * taps + j]) * x[(row * channels + j / taps) * samples + at];
    }
    check(y[i], sum);
  }
}

Tensor<std::int32_t> table(std::initializer_list<Step> steps) {
  Tensor<std::int32_t> words({Index(steps.size()), 5});
  words.values.clear();
  for (const Step& s : steps)
    words.values.insert(words.values.end(), {s.operation, s.target, s.a, s.b, s.c});
  return words;
}

// Swaps the parts of z after scaling one by a value for each row and the other by a constant.
template <class T>
void test_formula(Index size) {
  Tensor<std::complex<T>> z({3, size}), y({3, size});
  Tensor<T> gains({3, 1}), constants({1}), sums({3, (size + 511) / 512});
  for (Index i = 0; i < 3 * size; ++i) z[i].imag(T(i % 7));
  auto steps = table({{kInput, 0, 0, 0, 0},
                      {kInput, 1, 0, 1, 0},
                      {kInput, 2, 1, 0, 0},
                      {kConstant, 3, 0, 0, 0},
                      {kMultiply, 2, 0, 2, 0},
                      {kMultiply, 1, 1, 3, 1},
                      {kOutput, 0, 1, 2, 1}});
  run("elementwise", {z, gains, constants, steps, y}, 1, {{"size", size}, {"summed", 0}});
  run("elementwise", {z, gains, constants, steps, sums}, 1, {{"size", size}, {"summed", 1}});
  Check<T> check("formula", size);
  std::vector<double> expected(sums.values.size());
  for (Index i = 0; i < 3 * size; ++i) {
    check(y[i], {z[i].imag() * constants[0], z[i].real() * gains[i / size]});
    expected[i / size * sums.shape[1] + i % size / 512] += y[i].real();
  }
  for (std::size_t i = 0; i < expected.size(); ++i) check(sums[i], expected[i]);
}

// To four units in the last place, over every magnitude, and exactly at infinities and NaN.
template <class T>
void test_function(Operation operation, const char* name, long double (*exact)(long double)) {
  using Limits = std::numeric_limits<T>;
  Tensor<T> x({1, 3000}), y({1, 3000}), constants({0});
  for (Index i = 0; i < 3000; ++i) {
    x[i] = std::ldexp(
        x[i], i % 2 ? pick(-12, 10) : pick(Limits::min_exponent + 30, Limits::max_exponent));
  }
  const T special[] = {
      0, 1, -1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), Limits::max()};
  std::copy(std::begin(special), std::end(special), x.values.begin());
  auto steps = table({{kInput, 0, 0, 0, 0}, {operation, 0, 0, 0, 0}, {kOutput, 0, 0, 0, 0}});
  run("elementwise", {x, constants, steps, y}, 1, {{"size", 3000}, {"summed", 0}});
  bool close = true;
  for (Index i = 0; i < 3000; ++i) {
    const T expected = exact(x[i]),
            allowed = 4 * Limits::epsilon() * std::abs(expected) + Limits::min();
    close &= std::isfinite(expected)
                 ? std::abs(y[i] - expected) <= allowed
                 : y[i] == expected || (std::isnan(y[i]) && std::isnan(expected));
  }
  expect(close, name + std::string(sizeof(T) == 4 ? "" : ", double"));
}

template <class T>
void test_swap_axes(Index rows, Index columns) {
  Tensor<T> x({2, rows, columns}), y({2, columns, rows});
  run("swap_axes", {x, y}, 1, {});
  Check<T> check("swap_axes", rows);
  for (Index r = 0; r < 2 * rows; ++r) {
    for (Index c = 0; c < columns; ++c)
      check(y[(r / rows * columns + c) * rows + r % rows], x[r * columns + c]);
  }
}

template <class T>
void test_standardise(Index samples) {
  Tensor<T> x({1, samples}), y({1, samples});
  const std::int32_t length = pick(0, samples);
  auto lengths = integers({length});
  for (Index n = 0; n < samples; ++n) x[n] += 100 + n / 3000;
  run("standardise", {x, lengths, y}, 1,
      {{"ddof", 1}, {"inner", 0.1}, {"outer", 0.2}, {"divides", 1}});
  double mean = 0, variance = 0;
  for (Index n = 0; n < length; ++n) mean += double(x[n]) / length;
  for (Index n = 0; n < length; ++n) variance += std::pow(x[n] - mean, 2) / std::max(length - 1, 1);
  Check<T> check("standardise", samples);
  for (Index n = 0; n < samples; ++n) {
    check(y[n], n < length ? (x[n] - mean) / (std::sqrt(variance + 0.1) + 0.2) : 0);
  }
}

template <class T>
void test_all() {
  test_conv1d<T>(70, 300, 9, 5, 2);
  test_conv1d<T>(1, 3000, 2, 700, 1);
  for (int trial = 0; trial < 30; ++trial) {
    const Index samples = trial < 3 ? trial : pick(0, 400);
    test_conv1d<T>(pick(0, 4), samples, pick(0, 9), pick(1, 12), trial % 2 ? 1 : pick(2, 9));
    test_formula<T>(samples * trial);
    test_standardise<T>(samples * trial * 3);
    test_swap_axes<T>(samples, pick(1, trial % 2 ? 9 : 300));
  }
  test_function<T>(kAbsolute, "abs", fabsl);
  test_function<T>(kFloor, "floor", floorl);
  test_function<T>(kSqrt, "sqrt", sqrtl);
  test_function<T>(kExp, "exp", expl);
  test_function<T>(kExpm1, "expm1", expm1l);
  test_function<T>(kLog, "log", logl);
  test_function<T>(kLog1p, "log1p", log1pl);
}

}  // namespace

void test_host_definitions() {
  test_all<float>();
  test_all<double>();
}
