#include "tests/stand_in/cases.h"

namespace {

template <class T>
void test_resample(Index rows, Index samples, Index in_period, Index out_period, Index span) {
  const Index size = samples * out_period / in_period + 3, panels = ceil_div(out_period, 16);
  Tensor<T> x({rows, samples}), y({rows, size}), weights({panels, span, 16});
  Tensor<std::int32_t> starts({panels}, span);
  auto lengths = random_lengths(rows, samples), counts = random_lengths(rows, size);
  const Options options{{"in_period", in_period}, {"out_period", out_period}};
  send({gpu::resample_periodic_kernel, {x, lengths, counts}, {weights, starts}, {y}, options});

  Check<T> check("resample_periodic", samples);
  for (Index row = 0; row < rows; ++row) {
    for (Index m = 0; m < size; ++m) {
      const Index panel = m % out_period / 16, first = m / out_period * in_period + starts[panel];
      double sum = 0;
      for (Index t = 0; t < span && m < counts[row]; ++t) {
        if (first + t < 0 || first + t >= lengths[row]) continue;
        sum +=
            weights[(panel * span + t) * 16 + m % out_period % 16] * x[row * samples + first + t];
      }
      check(y[row * size + m], sum);
    }
  }
}

const Registered kResampleCases{
    [](Index rows) { test_resample<float>(rows, 1700, 3, 16, 40); },
    [](Index rows) { test_resample<double>(rows, 300, 44, 21, 7); },
};

}  // namespace
