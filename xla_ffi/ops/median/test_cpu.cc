#include "tests/operation_test.h"

namespace {

template <class T>
void test_median(Index count, Index size, Index stride, bool network) {
  Tensor<T> x({1, count + (size - 1) * stride}), y({1, count});
  Tensor<std::int32_t> offsets({size}), pairs({network * size * (size - 1), 2});  // A bubble sort.
  for (Index k = 0; k < size; ++k) offsets[k] = k * stride;
  for (Index i = 0; i < 2 * pairs.shape[0]; ++i) pairs[i] = i / 2 % (size - 1) + i % 2;
  run("median", {x, offsets, pairs, y}, 1, {});
  Check<T> check("median", size);
  for (Index n = 0; n < count; ++n) {
    std::vector<T> near;
    for (Index k = 0; k < size; ++k) near.push_back(x[n + k * stride]);
    std::sort(near.begin(), near.end());
    check(y[n], near[size / 2]);
  }
}

struct MedianTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_median<T>(samples / 3, pick(1, 9), pick(1, 20), trial % 2);
      test_median<T>(samples / 3, pick(1, 70), 1, false);
    }
  }

  std::vector<Request> random_calls() {
    const std::int32_t gap = pick(1, 3);
    return {
        {"median",
         {operand(real, {n + 2 * gap}),
          {Type::kInt32, {3}, {0, gap, 2 * gap}},
          {Type::kInt32, {pick(0, 1), 2}, {0, 2}}},
         {y},
         {}},
    };
  }
};
const Registered<MedianTest> kMedianTest;

}  // namespace
