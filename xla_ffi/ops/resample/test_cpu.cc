#include "tests/operation_test.h"

namespace {

template <class T>
void test_polyphase(Index samples, Index size, Index taps, Index up, Index down) {
  const std::int32_t length = pick(0, samples), count = pick(0, size);
  const Index left = pick(0, 50), panels = (up + 15) / 16, phases = pick(1, 9);
  Tensor<T> x({1, samples}), weights({panels, taps, 16}), table({phases, 4, 32});
  Tensor<T> periodic({1, size}), interpolated({1, size});
  Tensor<std::int32_t> starts({panels}, 40);
  auto lengths = integers({length}), counts = integers({count});
  run("resample_periodic", {x, lengths, counts, weights, starts, periodic}, 1,
      {{"in_period", down}, {"out_period", up}});
  run("resample_interpolated", {x, lengths, counts, table, interpolated}, 1,
      {{"up", up}, {"down", down}, {"left", left}});

  Check<T> check("polyphase resampling", taps);
  const auto at = [&](Index n, Index end) { return n >= 0 && n < end ? double(x[n]) : 0; };
  for (Index m = 0; m < size; ++m) {
    double sums[2] = {};
    const Index panel = m % up / 16, ticks = m * down % up * phases;
    for (Index t = 0; t < taps; ++t) {
      sums[0] += weights[(panel * taps + t) * 16 + m % up % 16] *
                 at(m / up * down + starts[panel] + t, length);
    }
    for (Index i = 0; i < 4 * 32; ++i) {
      const double weight =
          table[ticks / up * 4 * 32 + i] * std::pow(1.0 * (ticks % up) / up, i / 32);
      sums[1] += weight * at(m * down / up - left + i % 32, length);
    }
    check(periodic[m], m < count ? sums[0] : 0);
    // A random table is not continuous, so the piece that a boundary falls in matters.
    if (ticks % up != 0) check(interpolated[m], m < count ? sums[1] : 0);
  }
}

// A block of a signal with few enough harmonics comes out as the same harmonics at the new rate.
template <class T>
void test_spectral(Index n, Index m) {
  const Index blocks = pick(1, 40), bins = std::min(n, m) / 2, k = pick(0, bins - 1);
  Tensor<T> x({1, blocks * n}), y({1, blocks * m});
  Tensor<std::complex<T>> gains({bins}, 1.0 / n);
  gains[k] *= std::complex<T>(root(k, 7));
  for (Index i = 0; i < blocks * n; ++i) x[i] = (1 + i / n) * root(i * k, n).real();
  auto lengths = integers({INT32_MAX}), counts = integers({std::int32_t(pick(0, blocks * m))});
  run("resample_spectral", {x, lengths, counts, gains, y}, 1,
      {{"in_size", n}, {"in_hop", n}, {"out_size", m}, {"out_hop", m}, {"left", 0}});
  Check<T> check("resample_spectral", n);
  for (Index i = 0; i < blocks * m; ++i) {
    const Complex wave = Complex(gains[k]) * std::conj(root(i * k, m));
    check(y[i], i < counts[0] ? n * (1 + i / m) * wave.real() : 0);
  }
}

// A Gaussian filter, which is as short in time as in frequency.
template <class T>
void test_gridded(Index samples, Index up, Index down, bool varied) {
  constexpr double kDeviation = 2;
  const Index size = samples * up / down + 40, points = 500;
  const std::int32_t length = pick(0, samples), count = pick(0, size),
                     start = varied ? 0 : pick(-up, up);
  Tensor<T> x({1, samples}), response({points}), y({1, size});
  for (Index i = 0; i < points; ++i) {
    response[i] = std::exp(-2 * std::pow(kPi * kDeviation * (i - 1) / (2 * (points - 3)), 2));
  }
  auto lengths = integers({length}), counts = integers({count});
  auto given = integers({varied ? std::int32_t(down) : start});
  run("resample_gridded", {x, lengths, counts, given, response, y}, 1,
      {{"up", up},
       {"down", varied ? 1 : down},
       {"gain", 3},
       {"reach", 14},
       {"shifted", !varied},
       {"varied", varied}});
  Check<float> check("resample_gridded", samples);
  const double width = kDeviation * std::max(1.0 * down / up, 1.0);
  for (Index m = 0; m < size; ++m) {
    const double place = 1.0 * (m * down + start) / up;
    double sum = 0;
    for (Index n = std::max(place - 7 * width, 0.0); n < length && n < place + 7 * width; ++n) {
      sum += x[n] * std::exp(-std::pow((n - place) / width, 2) / 2);
    }
    check(y[m], m < count ? 3 * sum / (width * std::sqrt(2 * kPi)) : 0);
  }
}

struct ResampleTest : RandomShapes {
  template <class T>
  static void check_definition() {
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_polyphase<T>(samples, pick(0, 1) * pick(0, 2200), trial == 9 ? 600 : pick(0, 100),
                        pick(1, 50), pick(1, 50));
      test_spectral<T>(pick(2, 300), pick(2, 300));
      test_gridded<T>(3 * samples, pick(20, 400), pick(20, 400), trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    const Index up = extent(300, 1), down = extent(300, 1), panels = (up + 15) / 16;
    const Options grid{{"up", 64},     {"down", pick(1, 300)}, {"gain", 1}, {"reach", pick(8, 20)},
                       {"shifted", 1}, {"varied", 0}};
    Options varied_grid = grid;
    varied_grid["shifted"] = 0, varied_grid["varied"] = 1;
    const Options rates{{"up", up},
                        {"down", down},
                        {"left", pick(0, 900)},
                        {"in_period", down},
                        {"out_period", up},
                        {"in_size", down},
                        {"out_size", up},
                        {"in_hop", pick(1, down)},
                        {"out_hop", pick(1, up)}};
    return {
        {"resample_interpolated",
         {x, lengths, counts, lengths, {real, {order, 4, 16}}},
         {out},
         rates},
        {"resample_gridded", {x, lengths, counts, lengths, {real, {order + 3}}}, {out}, grid},
        {"resample_gridded",
         {x, lengths, counts, {Type::kInt32, batch, {std::int32_t(up), 70}}, {real, {order + 3}}},
         {out},
         varied_grid},
        {"resample_interpolated",
         {x, lengths, counts, {real, {order, 4, 16 * sections}}},
         {out},
         rates},
        {"resample_periodic",
         {x, lengths, counts, {real, {panels, taps, 16}}, {Type::kInt32, {panels}}},
         {out},
         rates},
        {"resample_spectral",
         {x, lengths, counts, {complex, {std::min(up, down) / 2}}},
         {out},
         rates},
    };
  }
};
const Registered<ResampleTest> kResampleTest;

}  // namespace
