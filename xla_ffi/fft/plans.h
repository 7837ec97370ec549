// FFT plans. They transform vectors, so each lane carries a signal of its own.
#pragma once

#include <algorithm>
#include <complex>
#include <memory>
#include <vector>

#include "fft/butterflies.h"

namespace jaxdsp {

// Longer transforms run one at a time, because a vector of them no longer fits the cache.
constexpr Index kLongestAcrossLanes = 1 << 15;

// exp(2 pi i k / n) for k < count, correctly rounded or nearly so.
template <class T>
std::vector<std::complex<T>> roots_of_unity(Index n, Index count);

// A transform's result, wherever it left each value. With one lane they are always in order.
template <class V>
struct Values {
  const V* data;
  const std::int32_t* places;

  JAXDSP_INLINE const V& operator[](Index i) const { return data[V::size() == 1 ? i : places[i]]; }
  // Values 2k and 2k + 1, which stay together.
  JAXDSP_INLINE Complex<V> pair(Index k) const {
    const V* parts = &(*this)[2 * k];
    return {parts[0], parts[1]};
  }
};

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
  virtual Values<V> run(V* data, V* scratch, bool forward) const = 0;
};

// A real transform of even length runs as a complex one of half the size: with
// z[j] = x[2j] + i x[2j+1], m = n / 2 and w = exp(-2 pi i k / n),
//   X[k] = (Z[k] + conj Z[m-k]) / 2 - i w (Z[k] - conj Z[m-k]) / 2.
// This turns a = Z[k] and b = Z[m-k] into 2 g X[k] and 2 g X[m-k], given c - i s = g w. With c
// negated, it goes from X to Z.
template <class V>
JAXDSP_INLINE void untangle(Complex<V>& a, Complex<V>& b, const V& g, const V& c, const V& s) {
  const V sum_re = a.re + b.re, sum_im = a.im - b.im, gap_re = a.re - b.re, gap_im = a.im + b.im;
  const V odd_re = c * gap_im - s * gap_re, odd_im = c * gap_re + s * gap_im;
  a = {g * sum_re + odd_re, g * sum_im - odd_im};
  b = {g * sum_re - odd_re, -g * sum_im - odd_im};
}

// The unnormalised transform between n real samples and bins 0 to n / 2.
template <class V>
class RealTransform {
 public:
  using T = typename V::Scalar;

  static std::shared_ptr<const RealTransform> of(Index n);
  explicit RealTransform(Index n);

  Index scratch_size() const { return inner_->scratch_size(); }
  // For even n, exp(2 pi i k / n) / 2 up to k = n / 4.
  const std::complex<T>* twiddles() const { return twiddles_.data(); }

  // Calls put(k, real, imaginary) once for each bin, in no set order, which saves a pass over
  // memory. Overwrites `samples`.
  template <class Put>
  JAXDSP_INLINE void forward(V* samples, V* scratch, Put put) const {
    const Index n = n_, m = n / 2;
    const Values<V> z = inner_->run(samples, scratch, true);
    if (n % 2 == 1) {
      put(0, z[0], V(0));
      for (Index k = 1; 2 * k < n; ++k) put(k, z[2 * k - 1], z[2 * k]);
      return;
    }
    const std::complex<T>* w = twiddles();
    put(0, z[0] + z[1], V(0));
    put(m, z[0] - z[1], V(0));
    for (Index k = 1, j = m - 1; k < j; ++k, --j) {
      Complex<V> a = z.pair(k), b = z.pair(j);
      untangle<V>(a, b, 0.5, w[k].real(), w[k].imag());
      put(k, a.re, a.im);
      put(j, b.re, b.im);
    }
    if (m % 2 == 0) put(m / 2, z[m], -z[m + 1]);
  }

  // Reads bins as (real, imaginary) pairs from `bins`, which has room for n + 2 values. Returns n
  // samples that lie there or in `scratch`.
  Values<V> backward(V* bins, V* scratch) const {
    const Index n = n_, m = n / 2;
    if (n % 2 == 1) {
      bins[1] = bins[0];
      return inner_->run(bins + 1, scratch, false);
    }
    bins[1] = bins[0] - bins[n];
    bins[0] = bins[0] + bins[n];
    const std::complex<T>* w = twiddles();
    for (Index k = 1, j = m - 1; k <= j; ++k, --j) {
      Complex<V> a{bins[2 * k], bins[2 * k + 1]}, b{bins[2 * j], bins[2 * j + 1]};
      untangle<V>(a, b, 1, -2 * w[k].real(), 2 * w[k].imag());
      bins[2 * k] = a.re, bins[2 * k + 1] = a.im;
      bins[2 * j] = b.re, bins[2 * j + 1] = b.im;
    }
    return inner_->run(bins, scratch, false);
  }

 private:
  Index n_;
  std::vector<std::complex<T>> twiddles_;
  std::shared_ptr<const Transform<V>> inner_;
};

// A rough cost of one vector of real transforms, for deciding on threads.
inline double transform_cycles(Index n) { return 2.0 * n * std::log2(n + 1.0); }

}  // namespace jaxdsp
