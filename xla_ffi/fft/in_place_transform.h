// A complex transform of a length with no prime factor above 7, by decimation in frequency
// (Gentleman and Sande, 1966).
//
// A vector of transforms is as large as the L1 cache. ducc0 sorts its results by moving them
// between two arrays at each pass; this leaves them in digit-reversed order, in half the memory,
// and finishes each part that fits the cache before it starts the next.
#pragma once

#include "fft/butterflies.h"
#include "fft/plans.h"

namespace jaxdsp {

template <class V>
class InPlaceTransform final : public Transform<V> {
  using T = typename V::Scalar;

 public:
  static bool suits(Index n) {
    for (const int prime : {2, 3, 5, 7}) {
      while (n % prime == 0) n /= prime;
    }
    return n == 1;
  }

  explicit InPlaceTransform(Index n) : places_(2 * n) {
    const std::vector<std::complex<T>> roots = roots_of_unity<T>(n, n);
    for (Index size = n; size > 1; size = passes_.back().gap) {
      Pass& pass = passes_.emplace_back(pass_for(size));
      for (Index j = 1; j < pass.gap; ++j) {
        for (Index k = 1; k < pass.radix; ++k) {
          pass.twiddles.push_back(std::conj(roots[n / size * j * k]));
        }
      }
    }
    for (Index k = 0; k < n; ++k) {
      Index place = 0, digits = k;
      for (const Pass& pass : passes_)
        place += digits % pass.radix * pass.gap, digits /= pass.radix;
      places_[2 * k] = 2 * place, places_[2 * k + 1] = 2 * place + 1;
    }
  }

  Index scratch_size() const override { return 0; }

  Values<V> run(V* data, V*, bool forward) const override {
    // Exchanging the real and imaginary parts, before and after, inverts a transform.
    if (!passes_.empty()) run_from(passes_.data(), data + !forward, data + forward);
    return {data, places_.data()};
  }

 private:
  static constexpr Index kCached = 16384 / (2 * sizeof(V));

  // Splits blocks of radix * gap values into `radix` shorter transforms.
  struct Pass {
    Index radix, gap;
    void (*run)(const Pass&, V* re, V* im, Index blocks);
    std::vector<std::complex<T>> twiddles;
  };

  static Pass pass_for(Index size) {
    // Two passes of 4 are cheaper than one of 8 and one of 2.
    if (size % 8 == 0 && size % 32 != 16) return {8, size / 8, split<8>, {}};
    if (size % 4 == 0) return {4, size / 4, split<4>, {}};
    if (size % 2 == 0) return {2, size / 2, split<2>, {}};
    if (size % 3 == 0) return {3, size / 3, split<3>, {}};
    if (size % 5 == 0) return {5, size / 5, split<5>, {}};
    return {7, size / 7, split<7>, {}};
  }

  template <int Radix, bool Twiddled>
  JAXDSP_INLINE static void column(V* re, V* im, Index stride, const std::complex<T>* twiddles) {
    Complex<V> x[Radix];
    JAXDSP_UNROLL
    for (int k = 0; k < Radix; ++k) x[k] = {re[k * stride], im[k * stride]};
    butterfly(x);
    JAXDSP_UNROLL
    for (int k = 0; k < Radix; ++k) {
      if (Twiddled && k > 0)
        x[k] = x[k] * Complex<V>{twiddles[k - 1].real(), twiddles[k - 1].imag()};
      re[k * stride] = x[k].re, im[k * stride] = x[k].im;
    }
  }

  template <int Radix>
  static void split(const Pass& pass, V* re, V* im, Index blocks) {
    const Index stride = 2 * pass.gap;
    for (; blocks > 0; --blocks, re += Radix * stride, im += Radix * stride) {
      const std::complex<T>* twiddles = pass.twiddles.data();
      column<Radix, false>(re, im, stride, nullptr);
      for (Index j = 2; j < stride; j += 2, twiddles += Radix - 1) {
        column<Radix, true>(re + j, im + j, stride, twiddles);
      }
    }
  }

  void run_from(const Pass* pass, V* re, V* im) const {
    pass->run(*pass, re, im, 1);
    const Index parts = pass->radix, size = pass->gap;
    if (size > kCached) {
      for (Index i = 0; i < parts; ++i) run_from(pass + 1, re + 2 * i * size, im + 2 * i * size);
      return;
    }
    const Index together = kCached / size;
    for (Index i = 0; i < parts; i += together) {
      Index blocks = std::min(together, parts - i);
      for (const Pass* next = pass; next->gap > 1; blocks *= next->radix) {
        ++next;
        next->run(*next, re + 2 * i * size, im + 2 * i * size, blocks);
      }
    }
  }

  std::vector<Pass> passes_;
  std::vector<std::int32_t> places_;
};

}  // namespace jaxdsp
