// What the framed transform and its adjoint share: their arguments, and a vector of frames.
//
// Operands: x (samples), lengths (), counts (), window (size), and with the option `filters`,
// filters (bands, bins).
// Options: hop, left and mode place the frames. Each frame then has its mean taken out
// (remove_mean) and is pre-emphasised (preemphasis), windowed and zero-padded to n_fft. The result
// is its spectrum X if power is 0, and otherwise (|X|^2 + epsilon)^(power / 2), through the
// filters. With `energy`, a last row holds each frame's energy before pre-emphasis.
#pragma once

#include <optional>

#include "bands.h"
#include "framing.h"
#include "plans.h"
#include "scratch.h"
#include "transpose.h"

namespace jaxdsp {

template <class T>
struct Analysis {
  Batch batch;
  Framing framing;
  Index samples, n_fft, bins, features, outputs, frames;
  T power, epsilon, preemphasis;
  bool remove_mean, energy;
  Rows<const T> x, window;
  Lengths lengths, counts;
  std::optional<Bands<T>> bands;

  // `spectra` is the transform's result, or its cotangent, and `filters` the number of that
  // operand.
  Analysis(const Call& call, const Batch& rows, const Array& spectra, int filters = 4)
      : batch(rows),
        framing(call, call.operands.at(3).extent(0)),
        samples(call.operands[0].extent(0)),
        n_fft(call.integer("n_fft", framing.size, INT32_MAX)),
        bins(n_fft / 2 + 1),
        features(call.flag("filters") ? call.operands.at(filters).extent(1) : bins),
        outputs(features + call.flag("energy")),
        frames(spectra.extent(0)),
        power(call.real("power")),
        epsilon(call.real("epsilon")),
        preemphasis(call.real("preemphasis")),
        remove_mean(call.flag("remove_mean")),
        energy(call.flag("energy")),
        x(batch.operand<T>(0, {samples})),
        window(batch.operand<T>(3, {framing.size})),
        lengths(batch.lengths(1, samples)),
        counts(batch.lengths(2, frames)) {
    require(power != 0 || (!energy && !call.flag("filters")), "filters and energy need a power");
    if (call.flag("filters"))
      bands.emplace(batch.operand<T>(filters, {features, bins}), features, bins);
  }

  bool conditioned() const { return remove_mean || energy || preemphasis != 0; }
};

// The sum of term(i) for i < count, in four chains.
template <class V, class Term>
JAXDSP_INLINE V sum_of(Index count, Term term) {
  V a = 0, b = 0, c = 0, d = 0;
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
    a += term(i);
    b += term(i + 1);
    c += term(i + 2);
    d += term(i + 3);
  }
  for (; i < count; ++i) a += term(i);
  return (a + b) + (c + d);
}

// sqrt(re² + im² + root²). Terms whose squares would leave T's range are scaled for the sum.
template <class V>
JAXDSP_INLINE V magnitude(const V& re, const V& im, const V& root) {
  using T = typename V::Scalar;
  const T up = sizeof(T) == 4 ? 0x1p80 : 0x1p640;
  const auto rough = (re * re + (im * im + root * root)).raw;
  const auto choose = [&](T small, T large) {
    return V::wrap(rough < 1 / up ? V(small).raw : rough > up ? V(large).raw : V(1).raw);
  };
  const V scale = choose(up, 1 / up), a = re * scale, b = im * scale, c = root * scale;
  return (a * a + (b * b + c * c)).map([](T v) { return std::sqrt(v); }) * choose(1 / up, up);
}

template <class V>
V mean_of(const V* values, Index count) {
  return sum_of<V>(count, [=](Index i) { return values[i]; }) / V(count);
}

// Returns `count` samples in place. Only a run that crosses an end is built, in `spare`.
template <class T>
const T* extended(const Framing& framing, const T* signal, Index length, Index first, Index count,
                  T* spare) {
  const T* samples = zero_extended(signal, length, first, count, spare);
  if (samples != spare || framing.mode == PadMode::kConstant || length == 0) return samples;
  for (Index i = 0; i < std::min(count, -first); ++i) {
    spare[i] = signal[framing.source(first + i, length)];
  }
  for (Index i = std::max<Index>(0, length - first); i < count; ++i) {
    spare[i] = signal[framing.source(first + i, length)];
  }
  return spare;
}

// Up to V::size() consecutive frames, one to a lane.
template <class V>
class FrameLanes {
  using T = typename V::Scalar;
  static constexpr int kWidth = V::size();

 public:
  explicit FrameLanes(const Analysis<T>& analysis)
      : p_(analysis),
        windowed_(p_.n_fft),
        plain_(p_.energy ? p_.framing.size : 0),
        edges_(kWidth * p_.framing.size) {}

  // Returns n_fft samples that are ready to transform, and may be overwritten.
  V* load(const Rows<const T>& signals, Index row, Index first, Index count) {
    const T* window = p_.window[row];
    const Index size = p_.framing.size;
    V *windowed = windowed_.data(), *plain = plain_.data();
    if (p_.conditioned()) {
      gather(signals[row], row, first, count,
             [=](Index i, const V& value) { windowed[i] = value; });
      const V mean = p_.remove_mean ? mean_of(windowed, size) : V(0), coefficient = p_.preemphasis;
      for (Index i = 0; p_.energy && i < size; ++i) plain[i] = windowed[i] - mean;
      V before = windowed[0] - mean;
      for (Index i = 0; i < size; ++i) {
        const V sample = windowed[i] - mean;
        windowed[i] = window[i] * (sample - coefficient * before);
        before = sample;
      }
    } else {
      gather(signals[row], row, first, count,
             [=](Index i, const V& value) { windowed[i] = value * window[i]; });
    }
    std::fill(windowed + size, windowed + p_.n_fft, V(0));
    return windowed;
  }

  // The loaded frames before pre-emphasis. Kept only for the `energy`.
  const V* plain() const { return plain_.data(); }

 private:
  // Calls put(i, v), where lane l of v is sample i of frame first + l.
  template <class Put>
  JAXDSP_INLINE void gather(const T* signal, Index row, Index first, Index count, Put put) {
    const Index length = p_.lengths[row], size = p_.framing.size, hop = p_.framing.hop;
    const Index start = p_.framing.start(first), next = start + (kWidth - 1) * hop + size;
    if (kWidth > 1 && hop >= kWidth && hop <= size) {
      const T* run = extended(p_.framing, signal, length, start, next - start, edges_.data());
      return frames_to_lanes<V>(run, hop, size, put);
    }
    const T* frames[kWidth] = {};
    for (int lane = 0; lane < kWidth; ++lane) {
      frames[lane] = lane < count ? extended(p_.framing, signal, length, start + lane * hop, size,
                                             &edges_[lane * size])
                                  : frames[0];
    }
    rows_to_lanes<V>(frames, size, put);
  }

  const Analysis<T>& p_;
  Scratch<V> windowed_, plain_;
  Scratch<T> edges_;
};

}  // namespace jaxdsp
