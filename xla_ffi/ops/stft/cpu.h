// What the STFT and its adjoint share: their arguments, and a vector of frames.
//
// Operands: x (samples), lengths (), counts (), window (size), and with the option `filters`,
// filters (bands, bins).
// Options: hop, left and mode place the frames. Each frame then has its mean taken out
// (remove_mean) and is pre-emphasised (preemphasis), windowed and zero-padded to n_fft. The result
// is its spectrum X if power is 0, and otherwise (|X|^2 + epsilon)^(power / 2), through the
// filters. With `energy`, a last row holds each frame's energy before pre-emphasis.
#pragma once

#include <optional>

#include "fft/plans.h"
#include "ops/stft/bands.h"
#include "ops/stft/framing.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {

template <class T>
struct Analysis : AnalysisOptions<T> {
  Batch batch;
  Index n_fft, bins, features, outputs;
  Rows<const T> x, window;
  Lengths lengths, counts;
  std::optional<Bands<T>> bands;

  // `filters` is the number of that operand.
  Analysis(const Call& call, const Batch& rows, const Array& spectra, int filters = 4)
      : AnalysisOptions<T>(call, spectra),
        batch(rows),
        n_fft(call.integer("n_fft", this->framing.size, INT32_MAX)),
        bins(n_fft / 2 + 1),
        features(this->has_filters ? call.operands.at(filters).extent(1) : bins),
        outputs(features + this->energy),
        x(batch.operand<T>(0, {this->samples})),
        window(batch.operand<T>(3, {this->framing.size})),
        lengths(batch.lengths(1, this->samples)),
        counts(batch.lengths(2, this->frames)) {
    if (this->has_filters)
      bands.emplace(batch.operand<T>(filters, {features, bins}), features, bins);
  }

  bool edits_frames() const { return this->remove_mean || this->energy || this->preemphasis != 0; }

  // Shares runs of frames between threads. `make_worker()` is called once on each, and its result
  // with (row, first, valid, last): frames [first, valid) exist, and the rest are padding.
  template <class V, class MakeWorker>
  void for_each_run(Call& call, int transforms_per_frame, MakeWorker make_worker) const {
    const Index frames = this->frames, vectors = batch.rows() * ceil_div(frames, V::size());
    // Long runs keep threads off each other's cache lines; short ones balance a small call.
    const Index run = V::size() * std::clamp<Index>(vectors / 32, 1, 64),
                runs = ceil_div(frames, run);
    const double cycles = transforms_per_frame * vectors * transform_cycles(n_fft);
    share(call, batch.rows() * runs, cycles, [&](Tasks& tasks) {
      auto worker = make_worker();
      for (Index task; tasks.take(task);) {
        const Index row = task / runs, first = task % runs * run;
        const Index last = std::min(first + run, frames);
        worker(row, first, std::clamp(counts[row], first, last), last);
      }
    });
  }

  // The last step of an adjoint: from half of each bin's cotangent to those of a frame's samples.
  // The inverse transform counts inner bins twice, so only the outer ones are doubled here.
  template <class V>
  JAXDSP_INLINE void pull_back_to_samples(const RealTransform<V>& plan, Index row, V* spectrum,
                                          V* scratch, V* out) const {
    spectrum[0] *= T(2);
    if (n_fft % 2 == 0) spectrum[n_fft] *= T(2);
    const Values<V> values = plan.backward(spectrum, scratch);
    const T* weights = window[row];
    for (Index i = 0, size = this->framing.size; i < size; ++i) out[i] = weights[i] * values[i];
  }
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
  return (a * a + (b * b + c * c)).sqrt() * choose(1 / up, up);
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
      : args_(analysis),
        windowed_(args_.n_fft),
        plain_(args_.energy ? args_.framing.size : 0),
        edges_(kWidth * args_.framing.size) {}

  // Returns n_fft samples that are ready to transform, and may be overwritten.
  V* load(const Rows<const T>& signals, Index row, Index first, Index count) {
    const T* window = args_.window[row];
    const Index size = args_.framing.size;
    V *windowed = windowed_.data(), *plain = plain_.data();
    if (args_.edits_frames()) {
      gather(signals[row], row, first, count,
             [=](Index i, const V& value) { windowed[i] = value; });
      const V mean = args_.remove_mean ? mean_of(windowed, size) : V(0),
              coefficient = args_.preemphasis;
      for (Index i = 0; args_.energy && i < size; ++i) plain[i] = windowed[i] - mean;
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
    std::fill(windowed + size, windowed + args_.n_fft, V(0));
    return windowed;
  }

  // The loaded frames before pre-emphasis. Kept only for the `energy`.
  const V* plain() const { return plain_.data(); }

 private:
  // Calls put(i, v), where lane l of v is sample i of frame first + l.
  template <class Put>
  JAXDSP_INLINE void gather(const T* signal, Index row, Index first, Index count, Put put) {
    const Index length = args_.lengths[row], size = args_.framing.size, hop = args_.framing.hop;
    const Index start = args_.framing.start(first), next = start + (kWidth - 1) * hop + size;
    if (kWidth > 1 && hop >= kWidth && hop <= size) {
      const T* run = extended(args_.framing, signal, length, start, next - start, edges_.data());
      return frames_to_lanes<V>(run, hop, size, put);
    }
    const T* frames[kWidth] = {};
    for (int lane = 0; lane < kWidth; ++lane) {
      frames[lane] = lane < count ? extended(args_.framing, signal, length, start + lane * hop,
                                             size, &edges_[lane * size])
                                  : frames[0];
    }
    rows_to_lanes<V>(frames, size, put);
  }

  const Analysis<T>& args_;
  Scratch<V> windowed_, plain_;
  Scratch<T> edges_;
};

}  // namespace jaxdsp
