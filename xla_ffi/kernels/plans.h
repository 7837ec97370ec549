// FFT plans. They transform vectors, so each lane carries a signal of its own.
#pragma once

#include <memory>
#include <vector>

#include "simd.h"

namespace jaxdsp {

// Longer transforms run one at a time, because a vector of them no longer fits the cache.
constexpr Index kLongestAcrossLanes = 1 << 15;

// Unnormalised transforms of length n. V is Vector<T> or Simd<T, 1>. `data` holds n values, and
// the result lies in `data` or in `scratch`.
template <class V>
class Transform {
 public:
  // Values are (real, imaginary) pairs of V.
  static std::shared_ptr<const Transform> complex(Index n);
  // The spectrum is packed as r0, r1, i1, r2, i2, ...
  static std::shared_ptr<const Transform> packed_real(Index n);

  virtual ~Transform() = default;
  virtual Index scratch_size() const = 0;
  virtual V* run(V* data, V* scratch, bool forward) const = 0;
};

// The unnormalised transform between n real samples and bins 0 to n / 2.
//
// An even length runs as a complex transform of half the size: with
// z[j] = x[2j] + i x[2j+1], m = n / 2 and w = exp(-2 pi i k / n),
//   X[k] = (Z[k] + conj Z[m-k]) / 2 - i w (Z[k] - conj Z[m-k]) / 2.
// That last step hands each bin straight to the caller, which saves a pass over memory.
template <class V>
class RealTransform {
 public:
  using T = typename V::Scalar;

  static std::shared_ptr<const RealTransform> of(Index n);
  explicit RealTransform(Index n);

  Index scratch_size() const { return inner_->scratch_size(); }

  // Calls put(k, real, imaginary) once for each bin, in no set order. Overwrites `samples`.
  template <class Put>
  JAXDSP_INLINE void forward(V* samples, V* scratch, Put put) const {
    const Index n = n_, m = n / 2;
    const V* z = inner_->run(samples, scratch, true);
    if (twiddles_.empty()) {
      put(0, z[0], V(0));
      for (Index k = 1; 2 * k < n; ++k) put(k, z[2 * k - 1], z[2 * k]);
      if (n % 2 == 0) put(m, z[n - 1], V(0));
      return;
    }
    const T* twiddles = twiddles_.data();
    put(0, z[0] + z[1], V(0));
    put(m, z[0] - z[1], V(0));
    for (Index k = 1, j = m - 1; k < j; ++k, --j) {
      const V c = twiddles[2 * k], s = twiddles[2 * k + 1];
      const V sum_re = z[2 * k] + z[2 * j], sum_im = z[2 * k + 1] - z[2 * j + 1];
      const V gap_re = z[2 * k] - z[2 * j], gap_im = z[2 * k + 1] + z[2 * j + 1];
      const V odd_re = c * gap_im - s * gap_re, odd_im = c * gap_re + s * gap_im;
      put(k, T(0.5) * sum_re + odd_re, T(0.5) * sum_im - odd_im);
      put(j, T(0.5) * sum_re - odd_re, T(-0.5) * sum_im - odd_im);
    }
    if (m % 2 == 0) put(m / 2, z[m], -z[m + 1]);
  }

  // Reads bins as (real, imaginary) pairs, and returns n samples that lie in `work` or `scratch`.
  const V* backward(const V* bins, V* work, V* scratch) const {
    const Index n = n_, m = n / 2;
    if (twiddles_.empty()) {
      work[0] = bins[0];
      for (Index i = 1; i < n; ++i) work[i] = bins[i + 1];
      return inner_->run(work, scratch, false);
    }
    work[0] = bins[0] + bins[n];
    work[1] = bins[0] - bins[n];
    for (Index k = 1, j = m - 1; k <= j; ++k, --j) {
      const V c = 2 * twiddles_[2 * k], s = 2 * twiddles_[2 * k + 1];
      const V sum_re = bins[2 * k] + bins[2 * j], sum_im = bins[2 * k + 1] - bins[2 * j + 1];
      const V gap_re = bins[2 * k] - bins[2 * j], gap_im = bins[2 * k + 1] + bins[2 * j + 1];
      const V odd_re = c * gap_im + s * gap_re, odd_im = c * gap_re - s * gap_im;
      work[2 * k] = sum_re - odd_re;
      work[2 * k + 1] = odd_im + sum_im;
      work[2 * j] = sum_re + odd_re;
      work[2 * j + 1] = odd_im - sum_im;
    }
    return inner_->run(work, scratch, false);
  }

 private:
  Index n_;
  std::vector<T> twiddles_;  // cos / 2 and sin / 2 of 2 pi k / n; empty on the packed route.
  std::shared_ptr<const Transform<V>> inner_;
};

// A rough cost of one vector of real transforms, for deciding on threads.
inline double transform_cycles(Index n) { return 2.0 * n * std::log2(n + 1.0); }

}  // namespace jaxdsp
