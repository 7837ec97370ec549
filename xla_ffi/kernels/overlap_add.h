// The adjoint of framing: adds frames into a signal, folding what lies beyond its ends back in.
//
// Each task owns a range of samples and adds the frames that reach it in ascending order, so the
// result is the same on every run and for any number of threads. Frames that straddle two ranges
// are computed for both.
#pragma once

#include <tuple>

#include "framing.h"
#include "plans.h"
#include "transpose.h"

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

template <class T>
void add_frame(const Framing& framing, Index number, const T* frame, T* signal, Index length,
               Index first, Index last) {
  const Index start = framing.start(number), end = start + framing.size;
  const auto fold = [&](Index from, Index to) {
    for (Index n = from; framing.mode != PadMode::kConstant && n < to; ++n) {
      const Index source = framing.source(n, length);
      if (source >= first && source < last) signal[source] += frame[n - start];
    }
  };
  fold(start, std::min<Index>(end, 0));
  for (Index n = std::max(start, first); n < std::min(end, last); ++n)
    signal[n] += frame[n - start];
  fold(std::max(start, length), end);
}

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
    const Index pitch = size + 64 / sizeof(T);  // Not a power of two, for the cache's sake.
    const Scratch<T> memory(kWidth * pitch);
    T* frames[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) frames[lane] = &memory[lane * pitch];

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
        const V* values = source(row, frame, used);
        lanes_to_rows<V>(frames, size, [=](Index i) { return values[i]; });
        for (Index lane = 0; lane < used; ++lane) {
          add_frame(framing, frame + lane, frames[lane], out[row], length, first, last);
        }
      }
    }
  });
}

}  // namespace jaxdsp
