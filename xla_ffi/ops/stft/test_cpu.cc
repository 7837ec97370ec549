#include "tests/operation_test.h"

namespace {

// The transform against its sum, and its two adjoints by <A x, g> = <x, A' g>.
template <class T>
void test_stft(Index n, Index hop, Index samples, bool reflect) {
  const Index left = n / 2, bins = n / 2 + 1, frames = samples / hop + 1;
  const std::int32_t length = pick(0, samples), count = length / hop + 1;
  Tensor<T> x({2, samples}), window({1, n}), pulled({2, samples}), made({2, samples});
  Tensor<T> power({2, bins, frames}), bands({2, 3, frames}), filters({1, 3, bins});
  Tensor<std::complex<T>> y({2, bins, frames}), g({2, bins, frames});
  for (T& weight : filters.values) weight = std::abs(weight);  // A sum that cancels is inexact.
  auto lengths = integers({length, INT32_MAX}), counts = integers({count, -7});
  Options options{{"hop", hop},  {"left", left}, {"mode", reflect},  {"n_fft", n},
                  {"power", 0},  {"epsilon", 0}, {"preemphasis", 0}, {"remove_mean", 0},
                  {"energy", 0}, {"filters", 0}};
  run("stft", {x, lengths, counts, window, y}, 1, options);
  run("stft_adjoint", {x, lengths, counts, window, g, pulled}, 1, options);
  run("synthesis", {g, lengths, counts, window, made}, 1, options);
  options["power"] = 2;
  run("stft", {x, lengths, counts, window, power}, 1, options);
  options["filters"] = 1;
  run("stft", {x, lengths, counts, window, filters, bands}, 1, options);

  Check<T> check("stft", n), adjoint("stft adjoints", n);
  const double scale = 1 / std::sqrt(1.0 + n * frames);
  double forward = 0, doubled = 0, backward = 0, synthesised = 0;
  for (Index f = 0; f < frames; ++f) {
    const Index k = pick(0, bins - 1);
    Complex sum = 0;
    for (Index i = 0; f < count && length > 0 && i < n; ++i) {
      Index at = f * hop - left + i;
      while (reflect && (at < 0 || at >= length))
        at = length == 1 ? 0 : at < 0 ? -at : 2 * (length - 1) - at;
      if (at >= 0 && at < length) sum += double(x[at] * window[i]) * root(i * k, n);
    }
    check(y[k * frames + f], sum);
    check(y[(bins + k) * frames + f], 0);
    check(power[k * frames + f], std::norm(sum));
    double band = 0;
    for (Index j = 0; j < bins; ++j) {
      band += filters[bins + j] * power[j * frames + f];
      const double term = (y[j * frames + f] * g[j * frames + f]).real();
      forward += term;
      doubled += (j == 0 || 2 * j == n ? 1 : 2) * term;
    }
    check(bands[frames + f], band);
  }
  for (Index i = 0; i < samples; ++i) {
    backward += x[i] * pulled[i];
    synthesised += x[i] * made[i];
  }
  adjoint(backward * scale / n, forward * scale / n);
  adjoint(synthesised * scale / n, doubled * scale / n);
}

struct StftTest : RandomShapes {
  template <class T>
  static void check_definition() {
    test_stft<T>(400, 160, 48000, true);
    test_stft<T>(44100, 30000, 50000, false);
    for (int trial = 0; trial < 30; ++trial) {
      const Index samples = signal_size(trial);
      test_stft<T>(pick(1, 70), pick(1, 100), samples, trial % 2);
    }
  }

  std::vector<Request> random_calls() {
    Options mel = spectra;
    mel["power"] = pick(1, 3), mel["filters"] = 1, mel["energy"] = pick(0, 1);
    const Shape features{bands + Index(mel["energy"]), frames};
    Options logs = mel;
    logs["energy"] = 0, logs["scale"] = 2, logs["reference"] = 0.5;
    const Spec floors = operand(real, {pick(1, 2)});
    const Index half = window / 2 + 1;
    return {
        {"stft", {x, lengths, counts, w}, {result(complex, {bins, frames})}, spectra},
        {"stft", {x, lengths, counts, w, filters}, {result(real, features)}, mel},
        {"stft", {x, lengths, counts, w, filters, floors}, {result(real, {bands, frames})}, logs},
        {"stft_adjoint", {x, lengths, counts, w, result(complex, {bins, frames})}, {y}, spectra},
        {"stft_adjoint", {x, lengths, counts, w, filters, result(real, features)}, {y}, mel},
        {"synthesis", {operand(complex, {half, frames}), lengths, counts, w}, {out}, spectra},
    };
  }
};
const Registered<StftTest> kStftTest;

}  // namespace
