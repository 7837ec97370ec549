#include "tests/stand_in/cases.h"

namespace {

enum Mode { kConstant, kReflect, kSymmetric, kEdge };

struct Transform {
  Index n, radices, size, hop, left, lanes;
  Mode mode;
  double power;
  Index bands = 0, floors = 0;
  bool conditioned = false;  // With the mean taken out, pre-emphasis and the energy.

  Index bins() const { return n / 2 + 1; }
  Index outputs() const { return (bands ? bands : bins()) + conditioned; }
};

// As NumPy pads, one reflection after another.
double sample_at(const std::vector<double>& x, Index n, Mode mode) {
  const Index length = x.size(), repeat = mode == kSymmetric;
  while (n < 0 || n >= length) {
    if (mode == kConstant || length == 0) return 0;
    if (mode == kEdge || length == 1) return n < 0 ? x.front() : x.back();
    n = n < 0 ? -n - repeat : 2 * length - 2 + repeat - n;
  }
  return x[n];
}

// The outputs of one frame, before any logarithm.
template <class T>
std::vector<Complex> analyse(const Transform& t, const std::vector<double>& x, Index frame,
                             const T* window, const T* filters) {
  std::vector<double> v(t.size);
  double mean = 0, energy = 0;
  for (Index i = 0; i < t.size; ++i) {
    mean += (v[i] = sample_at(x, frame * t.hop - t.left + i, t.mode)) / t.size;
  }
  if (t.conditioned) {
    for (double& value : v) value -= mean, energy += value * value;
    for (Index i = t.size - 1; i >= 0; --i) v[i] -= 0.9 * v[std::max<Index>(i - 1, 0)];
  }
  std::vector<Complex> bins(t.bins()), bands(t.bands);
  for (Index k = 0; k < t.bins(); ++k) {
    const Complex turn = std::polar(1.0, -2 * kPi * k / t.n);
    for (Index i = t.size - 1; i >= 0; --i) bins[k] = bins[k] * turn + v[i] * window[i];
    if (t.power != 0) bins[k] = std::pow(std::norm(bins[k]) + 1e-3, t.power / 2);
    for (Index m = 0; m < t.bands; ++m) bands[m] += double(filters[m * t.bins() + k]) * bins[k];
  }
  if (t.bands) bins = bands;
  if (t.conditioned) bins.push_back(energy);
  return bins;
}

// Each stage sends the next digit of a bin to the next smaller part of the frame.
Tensor<std::int32_t> places_of(const Transform& t) {
  const Index points = t.n % 2 ? t.n : t.n / 2;
  Tensor<std::int32_t> places({t.bins()}, 0);
  for (Index k = 0; k < t.bins(); ++k) {
    Index rest = k, part = points;
    for (Index digits = t.radices; digits > 0; rest /= digits % 10, digits /= 10) {
      places[k] += rest % (digits % 10) * (part /= digits % 10);
    }
    places[k] += rest * points;
  }
  return places;
}

// The adjoint is held against a central difference. `Value` is T, or complex for no power.
template <class T, class Value = T>
void test_stft(Index rows, Index samples, const Transform& t) {
  const Index frames = samples / t.hop + 2, outputs = t.outputs(), step = std::min(t.hop, t.size);
  const Index banks = t.mode == kEdge ? rows : 1, run_frames = 2 * t.lanes;
  Tensor<T> x({rows, samples}), pulled = x, direction({rows, samples}), window({1, t.size});
  Tensor<T> filters({banks, t.bands, t.bins()}), floors({1, t.floors});
  for (Index i = 0; i < banks * t.bands * t.bins(); ++i) filters[i] = i % 7 < 4 ? 0 : i % 3;
  for (T& floor : floors.values) floor = 0.3;
  Tensor<Value> y({rows, outputs, frames}), g({rows, outputs, frames});
  Tensor<std::complex<T>> roots({t.n});
  for (Index k = 0; k < t.n; ++k) roots[k] = std::polar(1.0, -2 * kPi * k / t.n);
  auto places = places_of(t), lengths = random_lengths(rows, samples), counts = lengths;
  for (std::int32_t& count : counts.values) count = count / t.hop + 2;
  Tensor<std::int32_t> extents({rows, t.bands, 2}), of_bins({rows, t.bands ? t.bins() : 0, 2});
  Tensor<T> peaks({rows, t.floors == 2 ? ceil_div(frames, t.lanes) : 0});
  Tensor<T> runs({rows, ceil_div(frames, run_frames), (run_frames - 1) * step + t.size});
  Options options{{"n_fft", t.n},     {"radices", t.radices}, {"lanes", t.lanes},
                  {"hop", t.hop},     {"left", t.left},       {"mode", t.mode},
                  {"power", t.power}, {"epsilon", 1e-3},      {"filters", t.bands},
                  {"scale", 2},       {"reference", 3},       {"floors", t.floors}};
  options["remove_mean"] = options["energy"] = t.conditioned;
  options["preemphasis"] = 0.9 * t.conditioned, options["run_frames"] = run_frames;
  Arrays operands{x, lengths, counts, window};
  if (t.bands) operands.push_back(filters);
  Arrays forward = operands;
  if (t.floors) forward.push_back(floors);
  operands.push_back(g);
  send({gpu::stft_kernel, forward, {roots, places}, {y, extents, peaks}, options});
  send({gpu::stft_adjoint_kernel, operands, {roots, places}, {pulled, of_bins, runs}, options});

  Check<T> check("stft", t.n);
  for (Index row = 0; row < rows; ++row) {
    // Every output, as (outputs, frames), for a signal that has moved along the direction.
    const auto transform = [&](double by) {
      std::vector<double> signal(lengths[row]);
      for (Index n = 0; n < lengths[row]; ++n) {
        signal[n] = x[row * samples + n] + by * direction[row * samples + n];
      }
      std::vector<Complex> all(outputs * frames);
      const T* bank = filters.values.data() + row % banks * t.bands * t.bins();
      for (Index f = 0; f < counts[row]; ++f) {
        const auto column = analyse(t, signal, f, &window[0], bank);
        for (Index m = 0; m < outputs; ++m) all[m * frames + f] = column[m];
      }
      return all;
    };
    const auto after = transform(1e-7), before = transform(-1e-7);
    double floor = 0.3, rise = 0, scale = 0, slope = 0;
    for (const Complex value : after) floor = std::max(floor, (t.floors - 1) * 0.3 * abs(value));
    Check<float> logs("stft's logarithm", t.n);
    for (Index i = 0; i < outputs * frames; ++i) {
      const Index at = row * outputs * frames + i;
      const Complex value = (after[i] + before[i]) / 2.0;
      const double logarithm = 2 * std::log(std::max(value.real(), floor) / 3);
      t.floors ? logs(y[at], i % frames < counts[row] ? logarithm : 0) : check(y[at], value);
      const double term = (Complex(g[at]) * (after[i] - before[i])).real() / 2e-7;
      rise += term, scale += term * term;
    }
    for (Index n = row * samples; n < (row + 1) * samples; ++n) slope += pulled[n] * direction[n];
    expect(std::abs(slope - rise) <= 1e-4 * std::sqrt(scale), "stft_adjoint");
  }
}

const Registered kStftCases{
    [](Index rows) { test_stft<float>(rows, 500, {80, 58, 70, 20, 40, 8, kReflect, 2, 5, 2}); },
    [](Index rows) {
      test_stft<double>(rows, 200, {56, 74, 50, 9, 3, 3, kSymmetric, 2, 4, 1, true});
    },
    [](Index rows) { test_stft<double>(rows, 150, {45, 335, 45, 7, 60, 4, kEdge, 1.5, 3}); },
    [](Index rows) { test_stft<float>(rows, 300, {12, 32, 9, 14, -2, 32, kConstant, 1}); },
    [](Index rows) {
      test_stft<float, std::complex<float>>(rows, 70, {128, 88, 128, 30, 64, 2, kReflect, 0});
    },
    [](Index rows) {
      test_stft<double, std::complex<double>>(rows, 5, {21, 37, 20, 1, 10, 1, kSymmetric, 0});
    },
};

}  // namespace
