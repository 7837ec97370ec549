// Checks the kernels of pitch, rhythm and timbre against their definitions, computed plainly.
#include <numeric>

#include "tensor.h"

namespace {

template <class T>
void test_extremes(std::int32_t bins, Index frames) {
  const std::int32_t first = pick(0, bins - 1), taken = pick(1, bins - first);
  Tensor<T> S({bins, frames}), lowest({1, frames}), highest({1, frames});
  Tensor<std::int32_t> bands({1, 3});
  bands.values = {first, bins, taken};
  run("extremes", {S, bands, lowest, highest}, 2, {});
  Check<T> check("extremes", frames);
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> band;
    for (Index k = first; k < bins; ++k) band.push_back(S[k * frames + t]);
    std::sort(band.begin(), band.end());
    check(lowest[t], std::accumulate(band.begin(), band.begin() + taken, 0.0) / taken);
    check(highest[t], std::accumulate(band.end() - taken, band.end(), 0.0) / taken);
  }
}

// Troughs of heights 0.6 and 0.3 at lags 4 and 8, an octave apart, under four thresholds.
template <class T>
void test_troughs() {
  Tensor<T> d({7}), masses({4}), found({3});
  d.values = {1, 0.6, 1, 1, 1, 0.3, 1};
  masses.values = {0.4, 0.3, 0.2, 0.1};
  run("troughs", {d, masses, found}, 1,
      {{"shortest", 3}, {"top", 3}, {"octave", 2}, {"q", 0.5}, {"fallback", 0.1}});
  Check<T> check("troughs", 7);
  check(found[0], 0.1 * 0.4 + 0.3 + (0.2 + 0.1) / 3);
  check(found[1], 0);
  check(found[2], (0.2 + 0.1) * 2 / 3);
}

// The path must be as likely as the best that a search of all pairs of states finds.
template <class T>
void test_viterbi(Index frames, Index bins, Index reach) {
  const Index width = 2 * reach + 1;
  const T least = -1.5;
  Tensor<T> voiced({frames, bins}), unvoiced({frames}), moves({2, width}), leaving({bins});
  Tensor<std::int32_t> length({}), states({frames});
  length[0] = frames, moves[reach] = 0;
  run("viterbi", {voiced, unvoiced, length, moves, leaving, states}, 1, {{"least", least}});
  const auto seen = [&](Index t, Index state) -> double {
    return state < bins ? std::log(std::max<double>(voiced[t * bins + state], 0)) : unvoiced[t];
  };
  const auto step = [&](Index from, Index to) -> double {
    const Index k = to % bins - from % bins + reach;
    if (k < 0 || k >= width) return -INFINITY;
    const T cost = leaving[from % bins] + moves[(from / bins != to / bins) * width + k];
    return cost >= least ? cost : -INFINITY;
  };
  std::vector<double> best(2 * bins);
  double own = 0;
  for (Index t = 0; t < frames; ++t) {
    std::vector<double> next(2 * bins, t > 0 ? -INFINITY : 0);
    for (Index to = 0; to < 2 * bins; ++to) {
      for (Index from = 0; t > 0 && from < 2 * bins; ++from) {
        next[to] = std::max(next[to], best[from] + step(from, to));
      }
      next[to] += seen(t, to);
    }
    best = next;
    own += seen(t, states[t]) + (t > 0 ? step(states[t - 1], states[t]) : 0);
  }
  Check<T>("viterbi", frames)(own, *std::max_element(best.begin(), best.end()));
}

// Pulses in faint noise are the chain, even across one that is missing.
template <class T>
void test_beats(Index pulses, std::int32_t period) {
  const Index frames = pulses * period + 2;
  Tensor<T> scores({frames}, 1e-4), tightness({});
  Tensor<std::int32_t> length({}), periods({}), chain({frames});
  length[0] = frames, periods[0] = period, tightness[0] = 1000;
  for (Index t = 1; t < frames; t += period) scores[t] = t != 1 + 2 * period;
  run("beats", {scores, length, periods, tightness, chain}, 1, {});
  bool good = true;
  for (Index t = 0; t < frames; ++t) good &= chain[t] == (t % period == 1);
  expect(good, "beats, period " + std::to_string(period));
}

template <class T>
void test_locked_vocoder(Index bins, Index time, Index size) {
  Tensor<std::complex<T>> X({bins, time}), y({bins, size}), start({bins}, 0), end({bins});
  Tensor<T> imaginary({bins, time}), shares({size});
  Tensor<std::int32_t> length({}), count({}), frames({size});
  length[0] = time, count[0] = size;
  for (Index i = 0; i < bins * time; ++i) X[i].imag(imaginary[i]);
  for (std::int32_t& frame : frames.values) frame = pick(0, time - 2);
  run("locked_vocoder", {X, length, count, frames, shares, start, y, end}, 2, {});
  const auto at = [&](Index k, Index n) {
    return k < 0 || k == bins ? 0 : Complex(X[k * time + n]);
  };
  Check<T> check("locked_vocoder", size);
  std::vector<double> turns(bins);
  for (Index t = 0; t < size; ++t) {
    const Index n = frames[t];
    const std::vector<double> earlier = turns;
    for (Index k = 0; k < bins; ++k) {
      Index peak = 3 * bins;
      for (Index p = 0; p < bins; ++p) {
        const bool high = abs(at(p, n)) > abs(at(p - 1, n)) && abs(at(p, n)) >= abs(at(p + 1, n));
        if (high && std::abs(p - k) < std::abs(peak - k)) peak = p;
      }
      turns[k] = earlier[peak] + arg(at(peak, t > 0 ? frames[t - 1] + 1 : 0) / at(peak, n));
      const double level = abs(at(k, n)) + shares[t] * (abs(at(k, n + 1)) - abs(at(k, n)));
      check(y[k * size + t], level * std::polar(1.0, arg(at(k, n)) + turns[k]));
      if (t == size - 1) check(end[k], std::polar(1.0, arg(at(k, n + 1)) + turns[k]));
    }
  }
}

template <class T>
void test_all() {
  test_troughs<T>();
  for (int trial = 0; trial < 10; ++trial) {
    test_extremes<T>(pick(1, 40), pick(0, 150));
    test_viterbi<T>(pick(1, 20), pick(1, 70), pick(0, 9));
    test_beats<T>(pick(5, 20), pick(4, 30));
    test_locked_vocoder<T>(pick(1, 20), pick(2, 20), pick(0, 30));
  }
}

}  // namespace

void test_music_definitions() {
  test_all<float>();
  test_all<double>();
}
