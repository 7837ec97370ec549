#include "tests/operation_test.h"

namespace {

// Against sums over what `stft` gives, its adjoint against that of `stft`, and then a loss.
template <class T>
void test_distance(Index n, Index hop, Index samples, bool banded) {
  const Index bins = n / 2 + 1, rows = banded ? 3 : bins, frames = samples / hop + 1;
  const std::int32_t length = pick(0, samples), count = length / hop + 1;
  Tensor<T> x({1, samples}), y({1, samples}), window({1, pick(n / 2 + 1, n)}), least({1});
  Tensor<T> filters({1, 3, bins}), a({1, rows, frames}), b({1, rows, frames});
  Tensor<T> sums({1, 3, frames}), g({1, 3, frames}), pulled({1, samples}), expected({1, samples});
  for (T& weight : filters.values) weight = std::abs(weight);
  least[0] = 0.3;
  auto lengths = integers({length}), counts = integers({count});
  const Options options{{"hop", hop},  {"left", n / 3},    {"mode", 1},        {"n_fft", n},
                        {"power", 1},  {"epsilon", 0},     {"preemphasis", 0}, {"remove_mean", 0},
                        {"energy", 0}, {"filters", banded}};
  using Arrays = std::vector<jaxdsp::Array>;
  const auto call = [&](const char* kernel, Arrays arrays, const Arrays& last, int results = 1) {
    if (banded) arrays.push_back(filters);
    arrays.insert(arrays.end(), last.begin(), last.end());
    run(kernel, arrays, results, options);
  };
  call("stft", {x, lengths, counts, window}, {a});
  call("stft", {y, lengths, counts, window}, {b});
  call("distance", {x, lengths, counts, window, y, least}, {sums});
  call("distance_adjoint", {x, lengths, counts, window, y, least}, {g, pulled});

  Check<T> check("distance", n), logs("log distance", n), adjoint("distance_adjoint", n);
  for (Index f = 0; f < frames; ++f) {
    double error = 0, energy = 0, distance = 0;
    for (Index i = f; f < count && i < rows * frames; i += frames) {
      const double p = std::max(a[i], least[0]), q = std::max(b[i], least[0]);
      error += (p - q) * (p - q), energy += q * q, distance += std::abs(std::log(p / q));
      a[i] = a[i] < least[0] ? 0 : 2 * (p - q) * g[f] + ((p > q) - (p < q)) * g[2 * frames + f] / p;
    }
    check(sums[f], error), check(sums[frames + f], energy), logs(sums[2 * frames + f], distance);
  }
  call("stft_adjoint", {x, lengths, counts, window}, {a, expected});
  for (Index i = 0; i < samples; ++i) adjoint(pulled[i], expected[i]);

  Tensor<T> weights({1, pick(1, 2)}), again({1, 3, frames});
  call("spectral_loss_gradient", {x, lengths, counts, window, y, least, weights}, {pulled, again},
       2);
  double error = 0, energy = 0;
  for (Index f = 0; f < frames; ++f) error += sums[f], energy += sums[frames + f];
  const bool converges = weights.values.size() == 2 && error > 0;
  std::fill_n(&g[0], frames, converges ? weights[1] / (2 * std::sqrt(error * energy)) : 0);
  std::fill_n(&g[2 * frames], frames, weights[0] / (count * rows));
  call("distance_adjoint", {x, lengths, counts, window, y, least}, {g, expected});
  Check<T> gradient("spectral_loss_gradient", n);
  for (Index i = 0; i < 3 * frames; ++i) check(again[i], sums[i]);
  for (Index i = 0; i < samples; ++i) gradient(count * pulled[i], count * expected[i]);
}

struct DistanceTest : RandomShapes {
  template <class T>
  static void check_definition() {
    test_distance<T>(33000, 20000, 50000, false);
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_distance<T>(pick(2, 70), pick(1, 100), samples, trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    Options sizes = spectra;
    sizes["power"] = 1, sizes["remove_mean"] = sizes["preemphasis"] = 0;
    Options band_sizes = sizes;
    band_sizes["filters"] = 1;
    const Spec least{real, {1, 1}, {1}}, sums = result(real, {3, frames});
    return {
        {"distance", {x, lengths, counts, w, y, least}, {sums}, sizes},
        {"distance", {x, lengths, counts, w, y, least, filters}, {sums}, band_sizes},
        {"distance_adjoint", {x, lengths, counts, w, y, least, sums}, {y}, sizes},
        {"distance_adjoint", {x, lengths, counts, w, y, least, filters, sums}, {y}, band_sizes},
        {"spectral_loss_gradient",
         {x, lengths, counts, w, y, least, operand(real, {2})},
         {y, sums},
         sizes},
        {"spectral_loss_gradient",
         {x, lengths, counts, w, y, least, operand(real, {1}), filters},
         {y, sums},
         band_sizes},
    };
  }
};
const Registered<DistanceTest> kDistanceTest;

}  // namespace
