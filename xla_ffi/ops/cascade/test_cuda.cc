#include "tests/stand_in/cases.h"

namespace {

// The adjoint and the gradient come from the states that a plain run has kept.
template <class T>
void test_cascade(Index rows, Index samples, Index sections, Index spans, bool backwards) {
  const Index banks = backwards ? rows : 1, states = 2 * sections, columns = spans > 1 ? states : 0;
  Tensor<T> x({rows, samples}), g({rows, samples}), y({rows, samples}), pulled({rows, samples});
  Tensor<T> start({rows, sections, 2}), end = start, end_cotangent({rows, sections, 2});
  Tensor<T> systems({banks, sections, 3, 3}, 0.1), remainders({banks, sections, 3, 3}, 1e-8);
  Tensor<T> start_cotangent = start, slopes({rows, sections, 3, 3});
  // Each section turns its state and hardly damps it, so that it remembers across spans.
  for (Index i = 0; i < banks * sections; ++i) {
    const Complex pole = std::polar(0.9998, 0.3 + i);
    T* m = &systems[9 * i];
    m[0] = m[4] = pole.real(), m[1] = -pole.imag(), m[3] = pole.imag(), m[8] += 1;
  }
  auto lengths = random_lengths(rows, samples);
  Tensor<double> ends({rows, spans - 1, states}), adjoint_ends = ends, P({rows, columns, states});
  Tensor<double> checkpoints({rows, ceil_div(samples, 1024), states});
  Tensor<double> sums({rows, spans, sections, 3, 3});
  const Options options{{"spans", spans}, {"backwards", backwards}};
  send({gpu::cascade_kernel,
        {x, start, systems, remainders, lengths},
        {},
        {y, end, ends, P},
        options});
  send({gpu::cascade_gradient_kernel,
        {x, start, systems, remainders, lengths, g, end_cotangent},
        {},
        {pulled, start_cotangent, slopes, ends, P, adjoint_ends, checkpoints, sums},
        options});

  Check<T> check("cascade", samples), adjoint("cascade's adjoint", samples);
  Check<T> gradient("cascade's gradient", samples);
  for (Index row = 0; row < rows; ++row) {
    const Index length = lengths[row];
    const auto at = [&](Index t) {
      return row * samples + (backwards && t < length ? length - 1 - t : t);
    };
    const auto times = [&](Index i, bool transposed, const std::array<double, 3>& v) {
      std::array<double, 3> product = {};
      for (int k = 0; k < 9; ++k) {
        const Index entry = 9 * (row % banks * sections + i) + (transposed ? k % 3 * 3 + k / 3 : k);
        product[k / 3] += (double(systems[entry]) + remainders[entry]) * v[k % 3];
      }
      return product;
    };
    std::vector<double> u(samples), v(samples);
    for (Index t = 0; t < length; ++t) u[t] = x[at(t)], v[t] = g[at(t)];
    std::vector<std::array<double, 3>> seen(sections * length);
    for (Index i = 0; i < sections; ++i) {
      const Index state = row * states + 2 * i;
      std::array<double, 3> s = {start[state], start[state + 1]};
      for (Index t = 0; t < length; ++t) {
        s = times(i, false, seen[i * length + t] = {s[0], s[1], u[t]});
        u[t] = s[2];
      }
      check(end[state], s[0]), check(end[state + 1], s[1]);
    }
    for (Index i = sections - 1; i >= 0; --i) {
      const Index state = row * states + 2 * i;
      std::array<double, 3> l = {end_cotangent[state], end_cotangent[state + 1]};
      double terms[9] = {};
      for (Index t = length - 1; t >= 0; --t) {
        l[2] = v[t];
        for (int k = 0; k < 9; ++k) terms[k] += l[k / 3] * seen[i * length + t][k % 3];
        l = times(i, true, l);
        v[t] = l[2];
      }
      adjoint(start_cotangent[state], l[0]), adjoint(start_cotangent[state + 1], l[1]);
      for (int k = 0; k < 9; ++k) gradient(slopes[9 * (row * sections + i) + k], terms[k]);
    }
    for (Index t = 0; t < samples; ++t) check(y[at(t)], u[t]), adjoint(pulled[at(t)], v[t]);
  }
}

const Registered kCascadeCases{
    [](Index rows) { test_cascade<float>(rows, 1, 1, 1, false); },
    [](Index rows) { test_cascade<double>(rows, 70, 16, 1, true); },
    [](Index rows) { test_cascade<float>(rows, 4500, 2, 2, true); },
    [](Index rows) { test_cascade<double>(rows, 21000, 1, 12, false); },
};

}  // namespace
