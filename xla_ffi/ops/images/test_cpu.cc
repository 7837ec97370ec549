#include "tests/operation_test.h"

namespace {

constexpr Index kTaps = 6, kLength = 60, kOrder = 5, kMaxOrder = 7;

// Every image, through the polynomial of every tap.
template <class T>
std::vector<double> by_sums(const std::vector<double>& room, Tensor<T>& filter, Index horizon) {
  const Index terms = filter.shape[1], side = 2 * kOrder + 1;
  std::vector<double> h(kLength);
  for (Index number = 0; number < side * side * side; ++number) {
    double square = 0, gain = 1;
    Index order = 0;
    for (Index axis = 0, rest = number; axis < 3; ++axis, rest /= side) {
      const Index n = rest % side - kOrder;
      const double size = room[axis], source = room[3 + axis];
      square += std::pow(n * size + (n % 2 ? size - source : source) - room[6 + axis], 2);
      for (Index k = 0; k < std::abs(n); ++k) gain *= room[9 + 2 * axis + (k + (n > 0)) % 2];
      order += std::abs(n);
    }
    const double distance = std::sqrt(square), delay = distance - room[15];
    if (order > kMaxOrder || delay < 0 || delay >= horizon) continue;
    const double phase = 2 * (delay - Index(delay)) - 1;
    for (Index i = 0; i < kTaps * terms; ++i) {
      const Index n = Index(delay) + kTaps / 2 - i / terms;
      if (n >= 0 && n < kLength) h[n] += gain / distance * filter[i] * std::pow(phase, i % terms);
    }
  }
  return h;
}

template <class T>
void test_images(std::int32_t horizon) {
  Tensor<T> room({16}), filter({kTaps, 2 * sizeof(T)}, 0.1), g({kLength}), h({kLength}),
      slopes({16});
  for (Index i = 0; i < 9; ++i) room[i] = i < 3 ? 12 + 3 * room[i] : 4 + 4 * room[i];
  auto bounds = integers({kOrder, kOrder, kOrder, horizon});
  run("images", {room, bounds, filter, h}, 1, {{"max_order", kMaxOrder}});
  run("images_gradient", {room, bounds, g, filter, slopes}, 1, {{"max_order", kMaxOrder}});
  const std::vector<double> exact(room.values.begin(), room.values.end());
  const auto expected = by_sums(exact, filter, horizon);
  Check<T> check("images", horizon);
  for (Index n = 0; n < kLength; ++n) check(h[n], expected[n]);

  // The derivative in one of the room's values, by a central difference.
  const Index which = pick(0, 15);
  double rise = 0;
  for (const double step : {1e-7, -1e-7}) {
    std::vector<double> moved = exact;
    moved[which] += step;
    const auto response = by_sums(moved, filter, horizon);
    for (Index n = 0; n < kLength; ++n) rise += g[n] * response[n] / (2 * step);
  }
  expect(std::abs(slopes[which] - rise) < 1e-3 * (0.1 + std::abs(rise)), "images_gradient");
}

struct ImagesTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 12; ++trial) test_images<T>(trial ? pick(0, 63) : 63);
  }

  std::vector<Request> random_calls() {
    Spec bounds = operand(Type::kInt32, {4});
    for (const Index most : {6, 6, 20, 7000}) bounds.integers.push_back(pick(-2, most));
    const Spec room = operand(real, {16}),
               filter{real, {2 * pick(1, 4), real == Type::kFloat32 ? 8 : 16}};
    const Options options{{"max_order", pick(0, 30)}};
    return {
        {"images", {room, bounds, filter}, {y}, options},
        {"images_gradient", {room, bounds, x, filter}, {result(real, {16})}, options},
    };
  }
};
const Registered<ImagesTest> kImagesTest;

}  // namespace
