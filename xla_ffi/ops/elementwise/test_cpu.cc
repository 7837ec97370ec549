#include <limits>

#include "ops/elementwise/operation.h"
#include "tests/operation_test.h"

namespace {

using namespace jaxdsp::formula;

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

// A formula of two inputs and a constant. Its operations make no NaN.
Spec random_steps() {
  std::vector<std::int32_t> words{kInput, 0, 0, 0, 0, kInput,    1, 1, 0, 0,
                                  kInput, 2, 1, 1, 0, kConstant, 3, 0, 0, 0};
  for (Index count = pick(0, 6); count >= 0; --count) {
    const Index operation = count == 0   ? Index(kOutput)
                            : pick(0, 1) ? pick(kAdd, kMultiply)
                                         : pick(kMaximum, kFloor);
    for (const Index word :
         {operation, count == 0 ? 0 : pick(0, 3), pick(0, 3), pick(0, 3), pick(0, 3)}) {
      words.push_back(word);
    }
  }
  return {Type::kInt32, {Index(words.size() / 5), 5}, words};
}

struct ElementwiseTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial, 400);
      test_formula<T>(samples * trial);
    }
    test_function<T>(kAbsolute, "abs", fabsl);
    test_function<T>(kFloor, "floor", floorl);
    test_function<T>(kSqrt, "sqrt", sqrtl);
    test_function<T>(kExp, "exp", expl);
    test_function<T>(kExpm1, "expm1", expm1l);
    test_function<T>(kLog, "log", logl);
    test_function<T>(kLog1p, "log1p", log1pl);
  }

  std::vector<Request> random_calls() {
    return {
        {"elementwise",
         {x, operand(complex, {pick(0, 1) ? n : 1}), {real, {1}}, random_steps()},
         {result(pick(0, 1) ? real : complex, {n})},
         {{"size", n}, {"summed", 0}}},
        {"elementwise",
         {x, operand(real, {n}), {real, {1}}, random_steps()},
         {result(real, {(n + 511) / 512})},
         {{"size", n}, {"summed", 1}}},
    };
  }
};
const Registered<ElementwiseTest> kElementwiseTest;

}  // namespace
