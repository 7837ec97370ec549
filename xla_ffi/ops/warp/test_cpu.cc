#include "tests/operation_test.h"

namespace {

// With `skips`, a fourth step passes over a column.
template <class T>
void test_warp(Index n, Index m, bool skips, bool soft, bool anywhere) {
  const Index count = 3 + skips;
  Tensor<T> C({n, m}), D({n, m}), weights({2, count});
  Tensor<std::int32_t> sizes({count, 2}), rows({}), columns({}), cells({2, n + m - 1}), length({});
  std::copy_n(std::array{1, 1, 0, 1, 1, 0, 0, 2}.begin(), 2 * count, sizes.values.begin());
  rows[0] = n, columns[0] = m;
  if (soft) {
    weights.values = {1, 1, 1, 0, 0, 0};
    run("soft_warp", {C, D}, 1, {});
  } else {
    run("warp", {C, sizes, weights, D}, 1, {{"anywhere", anywhere}});
  }
  const auto way = [&](Index i, Index j, Index s) -> double {
    const Index a = i - sizes[2 * s], b = j - sizes[2 * s + 1];
    if (a < 0 || b < 0) return INFINITY;
    return D[a * m + b] + 1.0 * weights[s] * C[i * m + j] + weights[count + s];
  };
  Check<T> check("warp", n);
  for (Index cell = 0; cell < n * m; ++cell) {
    double least = cell < (anywhere ? m : 1) ? C[cell] : INFINITY, sum = std::exp(-least);
    for (Index s = 0; s < count; ++s) {
      least = std::min(least, way(cell / m, cell % m, s));
      sum += std::exp(-way(cell / m, cell % m, s));
    }
    check(D[cell], soft ? -std::log(sum) : least);
  }
  if (soft) return;
  run("warp_path", {C, D, rows, columns, sizes, weights, cells, length}, 2,
      {{"anywhere", anywhere}});
  const std::int32_t *i = &cells[0], *j = &cells[n + m - 1], last = length[0] - 1;
  expect(last >= 0 && i[0] == n - 1 && i[last] == 0, "the ends of a warping path");
  check(D[i[0] * m + j[0]], *std::min_element(D.values.end() - (anywhere ? m : 1), D.values.end()));
  for (Index t = 0; t < last; ++t) {
    double taken = INFINITY;
    for (Index s = 0; s < count; ++s) {
      if (i[t] - i[t + 1] == sizes[2 * s] && j[t] - j[t + 1] == sizes[2 * s + 1])
        taken = way(i[t], j[t], s);
    }
    check(taken, D[i[t] * m + j[t]]);
  }
}

struct WarpTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 8; ++trial) {
      test_warp<T>(pick(1, 30), pick(1, 40), trial & 1, false, trial & 2);
      test_warp<T>(pick(1, 30), pick(1, 40), false, true, false);
    }
  }

  std::vector<Request> random_calls() {
    const Spec C = operand(real, {frames, bands}), weights{real, {2, 3}};
    const Spec sizes{
        Type::kInt32, {3, 2}, {1, 1, 0, std::int32_t(pick(1, 2)), std::int32_t(order), 0}};
    const Spec cells = result(Type::kInt32, {2, std::max<Index>(frames + bands - 1, 0)});
    const Options options{{"anywhere", pick(0, 1)}};
    return {{"soft_warp", {C}, {result(real, {frames, bands})}, {}},
            {"warp", {C, sizes, weights}, {result(real, {frames, bands})}, options},
            {"warp_path",
             {C, C, lengths, counts, sizes, weights},
             {cells, result(Type::kInt32, {})},
             options}};
  }
};
const Registered<WarpTest> kWarpTest;

}  // namespace
