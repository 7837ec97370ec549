#include "tests/stand_in/cases.h"

namespace {

template <class T, class Value>
void test_allpole(Index rows, Index samples, Index order, bool varying, Index spans,
                  bool transposed) {
  constexpr bool kComplex = !std::is_same_v<T, Value>;
  const Index times = varying ? samples : 1, states = kComplex ? 2 : order;
  Tensor<Value> x({rows, samples}), y = x, a({rows, order, times}, 1e-4);
  for (Index i = 0; i < rows * order * times; ++i) {
    a[i] += i / times % order == order - 1 ? -0.9998 : 0.01;
    if constexpr (kComplex) a[i] *= std::polar<T>(1, i % 5);
  }
  Tensor<double> maps({rows, spans - 1, states + 1, states});
  send(
      {gpu::allpole_kernel, {x, a}, {}, {y, maps}, {{"spans", spans}, {"transposed", transposed}}});

  Check<T> check("allpole", samples);
  for (Index row = 0; row < rows; ++row) {
    std::vector<Complex> expected(samples);
    for (Index t = 0; t < samples; ++t) {
      const Index n = transposed ? samples - 1 - t : t;
      expected[n] = x[row * samples + n];
      for (Index k = 0; k < std::min(order, t); ++k) {
        const Index past = transposed ? n + 1 + k : n - 1 - k;
        const Complex weight = a[(row * order + k) * times + std::max(n, past) % times];
        expected[n] -= weight * expected[past];
      }
      check(y[row * samples + n], expected[n]);
    }
  }
}

const Registered kAllpoleCases{
    [](Index rows) { test_allpole<float, float>(rows, 2500, 1, true, 4, false); },
    [](Index rows) { test_allpole<double, double>(rows, 2500, 2, true, 2, true); },
    [](Index rows) { test_allpole<float, float>(rows, 3, 2, false, 1, true); },
    [](Index rows) { test_allpole<float, std::complex<float>>(rows, 1100, 1, true, 2, true); },
    [](Index rows) { test_allpole<double, std::complex<double>>(rows, 90, 1, false, 1, false); },
};

}  // namespace
