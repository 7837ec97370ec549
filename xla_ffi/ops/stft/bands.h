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
    const T* weights;  // Indexed by bin.
    Index first, last;

    template <class V>
    JAXDSP_INLINE V apply(const V* bins) const {
      V even = 0, odd = 0;
      Index k = first;
      for (; k + 1 < last; k += 2) {
        even += weights[k] * bins[k];
        odd += weights[k + 1] * bins[k + 1];
      }
      if (k < last) even += weights[k] * bins[k];
      return even + odd;
    }

    // The transpose of `apply`: adds to the bins.
    template <class V>
    JAXDSP_INLINE void spread(const V& value, V* bins) const {
      for (Index k = first, end = last; k < end; ++k) bins[k] += weights[k] * value;
    }
  };

  Bands(const Rows<const T>& banks, Index filters, Index bins) : banks_(banks), filters_(filters) {
    bands_.reserve(banks.blocks() * filters);
    for (Index i = 0; i < banks.blocks() * filters; ++i) {
      const T* weights = banks.block(0) + i * bins;
      Index first = 0, last = bins;
      while (first + kStride <= last && all_zero(weights + first)) first += kStride;
      while (first + kStride <= last && all_zero(weights + last - kStride)) last -= kStride;
      while (first < last && weights[first] == 0) ++first;
      while (first < last && weights[last - 1] == 0) --last;
      bands_.push_back({weights, first, last});
    }
  }

  const Band* operator[](Index row) const {
    return bands_.data() + banks_.block_of(row) * filters_;
  }

 private:
  static constexpr int kStride = 32;

  static bool all_zero(const T* weights) {
    int found = 0;
    for (int k = 0; k < kStride; ++k) found |= weights[k] != 0;
    return !found;
  }

  Rows<const T> banks_;
  Index filters_;
  std::vector<Band> bands_;
};

}  // namespace jaxdsp
