#include "tests/stand_in/cases.h"

namespace {

template <class T>
void test_recurrence(Index rows, Index samples, Index spans, bool backwards) {
  Tensor<T> u({rows, samples}), v({rows, samples}), first = u, second = u;
  const auto entry = [&] { return Tensor<T>({1, samples}, 0.01); };
  Tensor<T> a = entry(), b = entry(), c = entry(), d = entry();
  Tensor<double> maps({rows, spans - 1, 3, 2});
  const Options options{{"spans", spans}, {"backwards", backwards}};
  send({gpu::recurrence_kernel, {u, v, a, b, c, d}, {}, {first, second, maps}, options});

  Check<T> check("recurrence", samples);
  for (Index row = 0; row < rows; ++row) {
    std::array<double, 2> s = {};
    for (Index t = 0; t < samples; ++t) {
      const Index n = backwards ? samples - 1 - t : t, at = row * samples + n;
      s = {s[0] + a[n] * s[0] + b[n] * s[1] + u[at], s[1] + c[n] * s[0] + d[n] * s[1] + v[at]};
      check(first[at], s[0]), check(second[at], s[1]);
    }
  }
}

const Registered kRecurrenceCases{
    [](Index rows) { test_recurrence<float>(rows, 3000, 2, false); },
    [](Index rows) { test_recurrence<double>(rows, 1030, 2, true); },
};

}  // namespace
