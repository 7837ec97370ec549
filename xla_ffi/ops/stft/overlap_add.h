// The adjoint of framing: adds frames into a signal, folding what lies beyond its ends back in.
//
// Each task owns a range of samples and adds the frames that reach it in ascending order, so the
// result is the same on every run and for any number of threads. Frames that straddle two ranges
// are computed for both.
#pragma once

#include <tuple>

#include "fft/plans.h"
#include "ops/stft/framing.h"
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {

// Reads `count` consecutive frames of `bins` complex rows, as (real, imaginary) pairs of vectors.
template <class V>
void load_spectra(const std::complex<typename V::Scalar>* first, Index stride, Index bins,
                  Index count, V* out) {
  using T = typename V::Scalar;
  for (Index k = 0; k < bins; ++k) {
    const T* values = reinterpret_cast<const T*>(first + k * stride);
    prefetch(values, 64 / sizeof(T) + 2 * V::size());
    const V low = V::load(values, 2 * count);
    const V high =
        2 * count > V::size() ? V::load(values + V::size(), 2 * count - V::size()) : V(0);
    std::tie(out[2 * k], out[2 * k + 1]) = unzip(low, high);
  }
}

template <class V>
class FrameAdder {
  using T = typename V::Scalar;

 public:
  // The pitch is not a power of two, which would map every frame to the same cache sets.
  explicit FrameAdder(const Framing& framing)
      : framing_(framing), pitch_(framing.size + 64 / sizeof(T)), memory_(V::size() * pitch_) {}

  // Adds `count` frames from `number` on, one to a lane, into samples [first, last) of a signal.
  void add(const V* values, Index number, Index count, T* signal, Index length, Index first,
           Index last) {
    T* frames[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) frames[lane] = &memory_[lane * pitch_];
    lanes_to_rows<V>(frames, framing_.size, [=](Index i) { return values[i]; });
    for (Index lane = 0; lane < count; ++lane) {
      const T* frame = frames[lane];
      const Index start = framing_.start(number + lane), end = start + framing_.size;
      const auto fold = [&](Index from, Index to) {
        for (Index n = from; framing_.mode != PadMode::kConstant && n < to; ++n) {
          const Index source = framing_.source(n, length);
          if (source >= first && source < last) signal[source] += frame[n - start];
        }
      };
      fold(start, std::min<Index>(end, 0));
      for (Index n = std::max(start, first); n < std::min(end, last); ++n) {
        signal[n] += frame[n - start];
      }
      fold(std::max(start, length), end);
    }
  }

 private:
  const Framing framing_;
  const Index pitch_;
  const Scratch<T> memory_;
};

// `make_source()` is called once on each thread. Its result, given (row, first frame, count),
// returns framing.size vectors of samples with one frame to a lane.
template <class V, class T, class MakeSource>
void overlap_add(Call& call, const Batch& batch, const Framing& framing, const Lengths& lengths,
                 const Lengths& counts, double cycles_per_vector, MakeSource make_source) {
  constexpr int kWidth = V::size();
  const Index samples = call.results[0].extent(0), size = framing.size, hop = framing.hop;
  const auto out = batch.result<T>(0, {samples});
  // Long enough that few frames straddle, unless that would leave a row to one thread.
  const Index half = std::max(ceil_div(samples, 2), size);
  const Index range = std::max(std::min(32 * std::max(size, kWidth * hop), half), Index(1) << 15);
  const Index ranges = ceil_div(samples, range);
  const double cycles = cycles_per_vector * batch.rows() * samples / hop / kWidth;

  share(call, batch.rows() * ranges, cycles, [&](Tasks& tasks) {
    auto source = make_source();
    FrameAdder<V> adder(framing);

    for (Index task; tasks.take(task);) {
      const Index row = task / ranges, length = lengths[row], count = counts[row];
      const Index first = task % ranges * range, last = std::min(first + range, length);
      std::fill(out[row] + first, out[row] + std::min(first + range, samples), T(0));
      if (first >= last) continue;

      Index from = std::max<Index>(0, (first + framing.left - size + hop) / hop);
      Index to = std::min(count, ceil_div(last + framing.left, hop));
      if (framing.mode != PadMode::kConstant) {
        const Index overhang = std::max(framing.left, framing.start(count - 1) + size - length);
        if (first <= overhang) from = 0;
        if (last >= length - overhang - 1) to = count;
      }
      for (Index frame = from; frame < to; frame += kWidth) {
        const Index used = std::min<Index>(kWidth, to - frame);
        adder.add(source(row, frame, used), frame, used, out[row], length, first, last);
      }
    }
  });
}

}  // namespace jaxdsp
