// Forward DFTs of a few complex vectors, in registers.
#pragma once

#include "runtime/basics.h"

namespace jaxdsp {

template <class V>
struct Complex {
  V re, im;

  JAXDSP_INLINE friend Complex operator+(const Complex& a, const Complex& b) {
    return {a.re + b.re, a.im + b.im};
  }
  JAXDSP_INLINE friend Complex operator-(const Complex& a, const Complex& b) {
    return {a.re - b.re, a.im - b.im};
  }
  JAXDSP_INLINE friend Complex operator*(const Complex& a, const Complex& b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  JAXDSP_INLINE friend Complex operator*(const V& a, const Complex& b) {
    return {a * b.re, a * b.im};
  }
  JAXDSP_INLINE Complex conj() const { return {re, -im}; }
  // Times -i.
  JAXDSP_INLINE Complex times_minus_i() const { return {im, -re}; }
};

// The cosines and sines of 2 pi k / N, from their series about the nearest quarter turn. On
// PowerPC a long double cannot be a constant expression.
template <int N>
struct Circle {
  double cos[N] = {}, sin[N] = {};

  constexpr Circle() {
    for (int k = 0; k < N; ++k) {
      const int quarters = (4 * k + N / 2) / N;
      const double angle = 1.57079632679489661923 * (4 * k - quarters * N) / N;
      double even = 1, odd = 1;
      for (int n = 20; n > 0; n -= 2) {
        even = 1 - even * angle * angle / (n * (n - 1));
        odd = 1 - odd * angle * angle / (n * (n + 1));
      }
      const double turn[] = {even, angle * odd, -even, -angle * odd};
      cos[k] = turn[(4 - quarters) % 4], sin[k] = turn[(5 - quarters) % 4];
    }
  }
};

// N is 2, 4, 8 or odd.
template <int N, class V>
JAXDSP_INLINE void butterfly(Complex<V> (&x)[N]) {
  using C = Complex<V>;
  constexpr int kHalf = N / 2;
  constexpr Circle<N> kCircle;
  if constexpr (N == 2) {
    const C gap = x[0] - x[1];
    x[0] = x[0] + x[1], x[1] = gap;
  } else if constexpr (N % 2 == 0) {
    C even[kHalf], odd[kHalf];
    JAXDSP_UNROLL
    for (int k = 0; k < kHalf; ++k) even[k] = x[2 * k], odd[k] = x[2 * k + 1];
    butterfly(even);
    butterfly(odd);
    JAXDSP_UNROLL
    for (int k = 0; k < kHalf; ++k) {
      C term = 4 * k < N ? odd[k] : odd[k].times_minus_i();
      if (4 * k % N != 0) term = V(kCircle.cos[1]) * (term + term.times_minus_i());
      x[k] = even[k] + term, x[k + kHalf] = even[k] - term;
    }
  } else {
    // Bins k and N - k share the cosines of the sums, and the sines of the differences.
    const C first = x[0];
    C sums[kHalf], gaps[kHalf];
    JAXDSP_UNROLL
    for (int j = 0; j < kHalf; ++j) {
      sums[j] = x[j + 1] + x[N - 1 - j], gaps[j] = x[j + 1] - x[N - 1 - j];
      x[0] = x[0] + sums[j];
    }
    JAXDSP_UNROLL
    for (int k = 1; k <= kHalf; ++k) {
      C even = first + V(kCircle.cos[k]) * sums[0], odd = V(kCircle.sin[k]) * gaps[0];
      JAXDSP_UNROLL
      for (int j = 1; j < kHalf; ++j) {
        even = even + V(kCircle.cos[k * (j + 1) % N]) * sums[j];
        odd = odd + V(kCircle.sin[k * (j + 1) % N]) * gaps[j];
      }
      x[k] = even + odd.times_minus_i(), x[N - k] = even - odd.times_minus_i();
    }
  }
}

}  // namespace jaxdsp
