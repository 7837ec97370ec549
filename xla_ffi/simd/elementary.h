// Exponentials and logarithms of every lane, to about two units in the last place. Subnormal
// numbers count as zero, as they do in every kernel.
#pragma once

#include <limits>
#include <type_traits>

#include "simd/simd.h"

namespace jaxdsp {

template <class T>
struct Elementary {
  using V = Vector<T>;

  JAXDSP_INLINE static V abs(const V& x) { return from_bits(bits(x) & kAllButSign); }

  JAXDSP_INLINE static V floor(const V& x) {
    const V nearest = V::wrap(x.raw < 0 ? (x - kWhole + kWhole).raw : (x + kWhole - kWhole).raw);
    const V below = V::wrap(nearest.raw > x.raw ? (nearest - T(1)).raw : nearest.raw);
    return V::wrap(abs(x).raw < kWhole ? below.raw : x.raw);
  }

  JAXDSP_INLINE static V exp(const V& x) {
    const Reduced r = reduce(x);
    return (r.rest + T(1)) * r.low * r.high;
  }

  JAXDSP_INLINE static V expm1(const V& x) {
    const Reduced r = reduce(x);
    const V scale = r.low * r.high, large = (r.rest + T(1)) * r.low * r.high;
    return V::wrap(x.raw > T(kFraction) ? large.raw : (r.rest * scale + (scale - T(1))).raw);
  }

  JAXDSP_INLINE static V log(const V& x) {
    const V odd = V::wrap(x.raw == 0 ? V(-kInfinity).raw : V(kNan).raw);
    return V::wrap(x.raw <= 0 ? odd.raw : log_of_positive(x).raw);
  }

  // With x = 2^k (1 + f), log(x) = k log(2) + log(1 + f). Infinity and NaN are kept.
  JAXDSP_INLINE static V log_of_positive(const V& x) {
    // Unsigned, so that the bits of a negative number may wrap around.
    const Bits above = (Bits)((Unsigned)x.raw - (Unsigned)V(T(0.70710678118654752)).raw);
    const Bits k = above >> kFraction, fraction = above & ((Integer(1) << kFraction) - 1);
    const V f = from_bits(fraction + bits(V(T(0.70710678118654752)))) - T(1);
    const V twos = from_bits(k + bits(V(kRounder))) - kRounder;
    const V y = twos * kLn2High + (f - (excess_over_log1p(f) - twos * kLn2Low));
    return V::wrap(x.raw < kInfinity ? y.raw : x.raw);
  }

  // What rounding 1 + x lost is put back, to first order.
  JAXDSP_INLINE static V log1p(const V& x) {
    const V u = x + T(1), lost = (x - (u - T(1))) / u;
    return log(u) + V::wrap(lost.raw == lost.raw ? lost.raw : V(0).raw);
  }

 private:
  static constexpr bool kSingle = sizeof(T) == 4;
  using Integer = std::conditional_t<kSingle, std::int32_t, std::int64_t>;
  using Bits = typename Vector<Integer>::Raw;
  using Unsigned = typename Vector<std::make_unsigned_t<Integer>>::Raw;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr Integer kAllButSign = std::numeric_limits<Integer>::max();
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr T kInfinity = std::numeric_limits<T>::infinity();
  static constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  // From kWhole on, every number is whole. Adding kRounder leaves an integer in the low bits.
  static constexpr T kWhole = Index(1) << kFraction, kRounder = 1.5 * kWhole;
  // The high part is so short that its multiples are exact.
  static constexpr T kLn2High = 355.0 / 512, kLn2Low = -2.121944400546905827679e-4;

  // exp(x) = (1 + rest) low high, where the last two are powers of two that cannot overflow.
  struct Reduced {
    V rest, low, high;
  };

  JAXDSP_INLINE static Bits bits(const V& x) { return (Bits)x.raw; }
  JAXDSP_INLINE static V from_bits(const Bits& x) { return V::wrap((typename V::Raw)x); }

  JAXDSP_INLINE static Reduced reduce(const V& given) {
    const auto most = V(kBias).raw, raw = given.raw;
    const V x = V::wrap(raw > most ? most : raw < -most ? -most : raw);
    const V shifted = x * T(1.4426950408889634074) + kRounder, twos = shifted - kRounder;
    const V r = x - twos * kLn2High - twos * kLn2Low;
    V series = T(0);
    JAXDSP_UNROLL
    for (int n = kSingle ? 8 : 13; n > 1; --n) series = series * r + inverse_factorial(n);
    const Bits k = x.raw == x.raw ? bits(shifted) - bits(V(kRounder)) : Bits{}, half = k >> 1;
    return {r + r * r * series, from_bits((half + kBias) << kFraction),
            from_bits((k - half + kBias) << kFraction)};
  }

  JAXDSP_INLINE static constexpr T inverse_factorial(int n) {
    double product = 1;
    JAXDSP_UNROLL
    for (int i = 2; i <= n; ++i) product *= i;
    return 1 / product;
  }

  // f - log(1 + f), for 1 + f within a factor of sqrt(2) of 1.
  JAXDSP_INLINE static V excess_over_log1p(const V& f) {
    if constexpr (kSingle) {
      // A minimax polynomial, within 4e-8 of the logarithm's size. It needs no division.
      const V square = f * f;
      const V low = (0.499999916f - 0.333339502f * f) + square * (0.250017552f - 0.199620721f * f);
      const V high = (0.165705083f - 0.149179739f * f) + square * (0.14307521f - 0.087348411f * f);
      return square * (low + square * square * high);
    } else {
      // With s = f / (2 + f), log(1 + f) = 2 atanh(s) = f - s (f - 2 s²/3 - ...).
      const V s = f / (f + T(2)), square = s * s;
      V series = T(2) / 21;
      JAXDSP_UNROLL
      for (int n = 19; n > 1; n -= 2) series = series * square + T(2) / n;
      return s * (f - series * square);
    }
  }
};

}  // namespace jaxdsp
