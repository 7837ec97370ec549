#include "tests/operation_test.h"

namespace {

template <class T>
void test_fft(Index rows, Index n) {
  const Index bins = n / 2 + 1;
  Tensor<T> x({rows, n}), back({rows, n});
  Tensor<std::complex<T>> half({rows, bins}), z({rows, n}), full({rows, n});
  std::copy(x.values.begin(), x.values.end(), z.values.begin());
  run("fft", {x, half}, 1, {{"n", n}, {"scale", 1}});
  run("fft", {half, back}, 1, {{"n", n}, {"scale", 1.0 / n}});
  run("fft", {z, full}, 1, {{"n", n}, {"scale", 1}, {"forward", 1}});
  Check<T> check("fft", n);
  for (Index i = 0; i < rows * n; ++i) check(back[i], x[i]);
  for (int trial = 0; rows > 0 && trial < 6; ++trial) {
    const Index row = pick(0, rows - 1), k = pick(0, bins - 1);
    Complex sum = 0;
    for (Index i = 0; i < n; ++i) sum += double(x[row * n + i]) * root(i * k, n);
    check(half[row * bins + k], sum);
    check(full[row * n + k], sum);
  }
}

struct FftTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (const Index n : {1, 2, 400, 441, 512, 874, 16000, 44100, 10007, 66150}) {
      for (const Index rows : {0, 1, 9}) test_fft<T>(rows, n);
    }
  }

  std::vector<Request> random_calls() {
    const Index half = window / 2 + 1;
    const Options fft{{"n", window}, {"scale", 1}, {"forward", pick(0, 1)}};
    return {
        {"fft", {result(real, {window})}, {result(complex, {half})}, fft},
        {"fft", {result(complex, {half})}, {result(real, {window})}, fft},
        {"fft", {result(complex, {window})}, {result(complex, {window})}, fft},
    };
  }
};
const Registered<FftTest> kFftTest;

}  // namespace
