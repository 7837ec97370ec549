// Gaussian elimination of a Hermitian system, with no pivoting: a semidefinite one needs none.
#pragma once

#include "fft/butterflies.h"
#include "simd/elementary.h"

namespace jaxdsp {

// An unknown whose pivot has fallen to this share of its diagonal entry depends on the earlier
// ones, as far as rounding can tell. It is set to zero. As in reference.py.
constexpr double kDependent = 512 * 0x1p-52;

template <class V>
JAXDSP_INLINE V real_part(const V& x) {
  return x;
}
template <class V>
JAXDSP_INLINE V real_part(const Complex<V>& z) {
  return z.re;
}
template <class V>
JAXDSP_INLINE V conjugate(const V& x) {
  return x;
}
template <class V>
JAXDSP_INLINE Complex<V> conjugate(const Complex<V>& z) {
  return z.conj();
}

// Solves a x = b, for real or complex numbers with a system in each lane. `system` has n rows of
// `width`: the upper triangle of a, and then b, which x replaces. `inverses` is room for n vectors.
template <class Number, class V>
void eliminate(Number* system, Index n, Index width, V* inverses) {
  const auto abs = [](const V& x) { return Elementary<double>::abs(x); };
  for (Index i = 0; i < n; ++i) {
    Number* row = system + i * width;
    const V least = kDependent * real_part(row[i]);
    for (Index k = 0; k < i; ++k) {
      const Number *above = system + k * width, share = inverses[k] * conjugate(above[i]);
      for (Index j = i; j < width; ++j) row[j] = row[j] - share * above[j];
    }
    const V pivot = real_part(row[i]);
    inverses[i] = V::wrap(abs(pivot).raw <= abs(least).raw ? V(0).raw : (1.0 / pivot).raw);
  }
  for (Index i = n - 1; i >= 0; --i) {
    Number* row = system + i * width;
    for (Index k = i + 1; k < n; ++k) {
      const Number *below = system + k * width, entry = row[k];
      for (Index j = n; j < width; ++j) row[j] = row[j] - entry * below[j];
    }
    for (Index j = n; j < width; ++j) row[j] = inverses[i] * row[j];
  }
}

}  // namespace jaxdsp
