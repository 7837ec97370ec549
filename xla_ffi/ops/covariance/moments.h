// Weighted sums over time of the products of two microphones' spectra, in double precision. Lanes
// run across frequency bins, so that each lane is a problem of its own.
#pragma once

#include <complex>

#include "fft/butterflies.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {

using Bins = Vector<double>;
using ComplexBins = Complex<Bins>;

// One vector's worth of the bins of a spectrogram. Spare lanes repeat the last bin.
class BinGroup {
 public:
  BinGroup(Index group, Index bins) : first_(group * Bins::size()), last_(bins - 1) {}

  Index bin(int lane) const { return std::min(first_ + lane, last_); }

  // Reads the first `count` values of each bin's row. Rows are `stride` apart.
  template <class T>
  void read(const T* rows, Index stride, Index count, Bins* lanes) const {
    using Given = Simd<T, Bins::size()>;
    const T* starts[Bins::size()];
    for (int lane = 0; lane < Bins::size(); ++lane) starts[lane] = rows + bin(lane) * stride;
    rows_to_lanes<Given>(starts, count,
                         [=](Index i, const Given& v) { lanes[i] = v.template as<double>(); });
  }
  template <class T>
  void read(const std::complex<T>* rows, Index stride, Index count, ComplexBins* lanes) const {
    read(reinterpret_cast<const T*>(rows), 2 * stride, 2 * count, reinterpret_cast<Bins*>(lanes));
  }

  // The reverse of `read`.
  template <class T>
  void write(const Bins* lanes, Index count, T* rows, Index stride) const {
    T* starts[Bins::size()];
    for (int lane = 0; lane < Bins::size(); ++lane) starts[lane] = rows + bin(lane) * stride;
    lanes_to_rows<Simd<T, Bins::size()>>(starts, count, [=](Index i) { return lanes[i].as<T>(); });
  }
  template <class T>
  void write(const ComplexBins* lanes, Index count, std::complex<T>* rows, Index stride) const {
    write(reinterpret_cast<const Bins*>(lanes), 2 * count, reinterpret_cast<T*>(rows), 2 * stride);
  }

 private:
  const Index first_, last_;
};

// So many frames of a few microphones stay in the first cache.
constexpr Index kCachedFrames = 96;
// So many complex sums stay in registers.
constexpr int kMostSums = JAXDSP_VECTOR_BYTES == 64 ? 12 : 5;

// For k < count, adds to sums[k] the sum over t < frames of weights[t + shifts[k]] a[t] conj(b[t]).
// The product is formed once for all of the shifts.
template <int Count = kMostSums>
void add_moments(const ComplexBins* a, const ComplexBins* b, const Bins* weights, Index frames,
                 const Index* shifts, Index count, ComplexBins* sums) {
  for (; count >= Count; count -= Count, shifts += Count, sums += Count) {
    Bins re[Count], im[Count];
    JAXDSP_UNROLL
    for (int k = 0; k < Count; ++k) re[k] = im[k] = 0.0;
    for (Index t = 0; t < frames; ++t) {
      const ComplexBins product = a[t] * b[t].conj();
      JAXDSP_UNROLL
      for (int k = 0; k < Count; ++k) {
        const Bins weight = weights[t + shifts[k]];
        re[k] += weight * product.re, im[k] += weight * product.im;
      }
    }
    JAXDSP_UNROLL
    for (int k = 0; k < Count; ++k) sums[k].re += re[k], sums[k].im += im[k];
  }
  if constexpr (Count > 1) {
    if (count > 0) add_moments<Count - 1>(a, b, weights, frames, shifts, count, sums);
  }
}

}  // namespace jaxdsp
