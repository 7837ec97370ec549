// A filter bank applied as bands: each filter touches only the bins between its outermost
// non-zero weights, which for mel filters is a few per cent of the matrix.
#pragma once

#include <vector>

#include "runtime/call.h"

namespace jaxdsp {

template <class T>
class Bands {
 public:
  struct Band {
    const T* weights;  // From the first bin's on.
    std::int32_t first, count;

    template <class V>
    JAXDSP_INLINE V apply(const V* bins) const {
      bins += first;
      V even = count % 2 ? weights[count - 1] * bins[count - 1] : V(0), odd = 0;
      for (Index k = 0; k + 1 < count; k += 2) {
        even += weights[k] * bins[k];
        odd += weights[k + 1] * bins[k + 1];
      }
      return even + odd;
    }

    // The transpose of `apply`: adds to the bins.
    template <class V>
    JAXDSP_INLINE void spread(const V& value, V* bins) const {
      for (Index k = 0, end = count; k < end; ++k) bins[first + k] += weights[k] * value;
    }
  };

  Bands(const Rows<const T>& banks, Index filters, Index bins) : banks_(banks), filters_(filters) {
    bands_.resize(banks.blocks() * filters);
    Index total = 0;
    for (Index i = 0; i < banks.blocks() * filters; ++i) {
      bands_[i] = band_of(banks.block(0) + i * bins, bins);
      total += bands_[i].count;
    }
    // Side by side, the weights take a few cache lines and not one or two for each filter.
    packed_.resize(total);
    T* next = packed_.data();
    for (Band& band : bands_) {
      std::copy_n(std::exchange(band.weights, next), band.count, next);
      next += band.count;
    }
  }
  Bands(const Bands&) = delete;

  const Band* operator[](Index row) const {
    return bands_.data() + banks_.block_of(row) * filters_;
  }

 private:
  static constexpr int kStride = 32;

  // One bit for each of `count` weights, set if it is not zero.
  JAXDSP_INLINE static std::uint32_t nonzero(const T* weights, std::uint32_t count) {
    std::uint32_t bits = 0;
    for (std::uint32_t k = 0; k < count; ++k) bits |= std::uint32_t(weights[k] != 0) << k;
    return bits;
  }

  static Band band_of(const T* weights, std::int32_t bins) {
    std::int32_t first = bins, last = bins;
    for (std::int32_t k = 0; k < bins; k += kStride) {
      // The last run overlaps the one before, so that it is whole too.
      const std::int32_t start = std::max(std::min(k, bins - kStride), 0);
      const auto bits = bins < kStride ? nonzero(weights, bins) : nonzero(weights + start, kStride);
      if (bits == 0) continue;
      first = std::min(first, start + __builtin_ctz(bits));
      last = start + kStride - __builtin_clz(bits);
    }
    return {weights + first, first, last - first};
  }

  Rows<const T> banks_;
  Index filters_;
  std::vector<Band> bands_;
  std::vector<T> packed_;
};

}  // namespace jaxdsp
