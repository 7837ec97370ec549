#include "tests/operation_test.h"

namespace {

template <class T>
void test_cascade(Index samples, Index count, bool backwards) {
  const std::int32_t length = pick(samples / 2, samples);
  Tensor<T> x({1, samples}), state({1, count, 2}), systems({1, count, 3, 3}, 0.4),
      remainders({1, count, 3, 3}, 0.05);
  Tensor<T> y({1, samples}), final({1, count, 2}), g({1, samples}), unused({1, count, 2}, 0);
  Tensor<T> by_x({1, samples}), by_state({1, count, 2}), by_system({1, count, 3, 3});
  auto lengths = integers({length});
  const Options options{{"backwards", backwards}};
  run("cascade", {x, state, systems, remainders, lengths, y, final}, 2, options);
  run("cascade_gradient",
      {x, state, systems, remainders, lengths, g, unused, by_x, by_state, by_system}, 3, options);

  Check<T> check("cascade", samples), adjoint("cascade_gradient", samples);
  std::vector<double> s(state.values.begin(), state.values.end());
  double loss = 0, linear = 0, last_row = 0;
  for (Index step = 0; step < samples; ++step) {
    const Index n = backwards && step < length ? length - 1 - step : step;
    double u = step < length ? x[n] : 0;
    for (Index i = 0; step < length && i < count; ++i) {
      const auto row = [&, v = std::array<double, 3>{s[2 * i], s[2 * i + 1], u}](int r) {
        const T *m = &systems[9 * i + 3 * r], *e = &remainders[9 * i + 3 * r];
        return m[0] * v[0] + m[1] * v[1] + m[2] * v[2] + e[0] * v[0] + e[1] * v[1] + e[2] * v[2];
      };
      s[2 * i] = row(0);
      s[2 * i + 1] = row(1);
      u = row(2);
    }
    check(y[n], u);
    loss += u * g[n];
    linear += x[n] * by_x[n];
  }
  for (Index i = 0; i < 2 * count; ++i) {
    check(final[i], s[i]);
    linear += state[i] * by_state[i];
  }
  // The loss is linear in the input and state together, and in the last section's output row.
  for (Index i = 9 * count - 3; i < 9 * count; ++i)
    last_row += (double{systems[i]} + remainders[i]) * by_system[i];
  adjoint(linear, loss);
  adjoint(last_row, loss);
}

struct CascadeTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (const bool backwards : {false, true}) test_cascade<T>(200000, 2, backwards);
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_cascade<T>(2 * samples, pick(1, 4), trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    const Options direction{{"backwards", pick(0, 1)}};
    const Spec state = operand(real, {sections, 2}), systems = operand(real, {sections, 3, 3});
    const Spec remainders = operand(real, {sections, 3, 3}), final = result(real, {sections, 2});
    return {
        {"cascade", {x, state, systems, remainders, lengths}, {y, final}, direction},
        {"cascade_gradient",
         {x, state, systems, remainders, lengths, y, final},
         {y, final, result(real, {sections, 3, 3})},
         direction},
    };
  }
};
const Registered<CascadeTest> kCascadeTest;

}  // namespace
