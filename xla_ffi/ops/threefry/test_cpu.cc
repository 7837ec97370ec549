#include "tests/operation_test.h"

namespace {

using Words = std::array<std::uint32_t, 2>;

Words threefry(Words key, Words x) {
  const std::uint32_t keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  const int turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
  for (int round = 0;; ++round) {
    if (round % 4 == 0) x[0] += keys[round / 4 % 3], x[1] += keys[(round / 4 + 1) % 3] + round / 4;
    if (round == 20) return x;
    x[0] += x[1];
    x[1] = (x[1] << turns[round % 8] | x[1] >> (32 - turns[round % 8])) ^ x[0];
  }
}

void test_threefry(Index count, std::uint32_t first) {
  Tensor<std::int32_t> key({1, 2}), both({1, count, 2}), mixed({1, count, 1});
  const Words words{std::uint32_t(generator()), std::uint32_t(generator())};
  key[0] = words[0], key[1] = words[1];
  run("threefry", {key, both}, 1, {{"first", first}});
  run("threefry", {key, mixed}, 1, {{"first", first}});
  bool same = true;
  for (Index n = 0; n < count; ++n) {
    const auto [a, b] = threefry(words, {0, std::uint32_t(first + n)});
    same &= both[2 * n] == std::int32_t(a) && both[2 * n + 1] == std::int32_t(b) &&
            mixed[n] == std::int32_t(a ^ b);
  }
  expect(same, "threefry, size " + std::to_string(count));
}

struct ThreefryTest : RandomShapes {
  template <class T>
  static void check_definition() {
    expect(threefry({~0u, ~0u}, {~0u, ~0u}) == Words{0x1cb996fc, 0xbb002be7},
           "Random123's known answer");
    for (const Index count : {0, 1, 7, 33, 50001}) test_threefry(count, count % 3 * 1500000000u);
  }

  std::vector<Request> random_calls() {
    return {
        {"threefry",
         {operand(Type::kInt32, {2})},
         {result(Type::kInt32, {n, pick(1, 2)})},
         {{"first", pick(0, INT32_MAX)}}},
    };
  }
};
const Registered<ThreefryTest> kThreefryTest;

}  // namespace
