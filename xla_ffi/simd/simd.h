// The vector type that every kernel is written over. It rests on the compiler's generic vectors,
// so the same source becomes SSE2, AVX2, AVX-512, NEON or VSX.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/basics.h"

#define JAXDSP_INLINE_LAMBDA __attribute__((always_inline))

namespace jaxdsp {

// Asks for the cache line `offset` elements on. It need not exist, so no pointer to it is formed.
template <class T>
JAXDSP_INLINE void prefetch(const T* base, Index offset) {
  const auto address = reinterpret_cast<std::uintptr_t>(base) + offset * sizeof(T);
  __builtin_prefetch(reinterpret_cast<const void*>(address));
}

template <class T, int N>
struct Register {
  typedef T Raw __attribute__((vector_size(N * sizeof(T))));
};

// GCC would keep a vector of one lane in memory or in an integer register.
template <class T>
struct Register<T, 1> {
  using Raw = T;
};

template <class T, int N>
struct Simd {
  using Raw = typename Register<T, N>::Raw;
  using Scalar = T;
  Raw raw;

  Simd() = default;
  JAXDSP_INLINE Simd(T value) : raw(value - Raw{}) {}
  JAXDSP_INLINE Simd(const Simd& other) : raw(other.raw) {}
  // The copy is written out, because GCC may copy a trivially copyable struct in 16-byte pieces.
  JAXDSP_INLINE Simd& operator=(const Simd& other) {
    raw = other.raw;
    return *this;
  }

  static constexpr int size() { return N; }

  JAXDSP_INLINE static Simd wrap(const Raw& raw) {
    Simd result;
    result.raw = raw;
    return result;
  }
  JAXDSP_INLINE static Simd load(const T* source) {
    Raw raw;
    std::memcpy(&raw, source, sizeof raw);
    return wrap(raw);
  }
  // Loads the first `count` lanes, and zeroes the others.
  JAXDSP_INLINE static Simd load(const T* source, Index count) {
    if (count >= N) return load(source);
    T values[N] = {};
    for (int lane = 0; lane < count; ++lane) values[lane] = source[lane];
    return load(values);
  }
  JAXDSP_INLINE void store(T* target) const {
    typedef Raw Unaligned __attribute__((aligned(alignof(T)), may_alias));
    *reinterpret_cast<Unaligned*>(target) = raw;
  }
  // Loads or stores N values of another precision.
  template <class U>
  JAXDSP_INLINE static Simd load_as(const U* source) {
    return Simd<U, N>::load(source).template as<T>();
  }
  template <class U>
  JAXDSP_INLINE void store_as(U* target) const {
    as<U>().store(target);
  }
  template <class U>
  JAXDSP_INLINE Simd<U, N> as() const {
    if constexpr (N == 1) {
      return static_cast<U>(raw);
    } else {
      return Simd<U, N>::wrap(__builtin_convertvector(raw, typename Simd<U, N>::Raw));
    }
  }
  // Stores the first `count` lanes.
  JAXDSP_INLINE void store(T* target, Index count) const {
    if (count >= N) return store(target);
    for (int lane = 0; lane < count; ++lane) target[lane] = (*this)[lane];
  }

  JAXDSP_INLINE T operator[](std::size_t lane) const {
    if constexpr (N == 1) {
      return raw;
    } else {
      return raw[lane];
    }
  }
  JAXDSP_INLINE T& operator[](std::size_t lane) { return reinterpret_cast<T*>(&raw)[lane]; }

  JAXDSP_INLINE Simd operator-() const { return wrap(-raw); }
  JAXDSP_INLINE friend Simd operator+(const Simd& a, const Simd& b) { return wrap(a.raw + b.raw); }
  JAXDSP_INLINE friend Simd operator-(const Simd& a, const Simd& b) { return wrap(a.raw - b.raw); }
  JAXDSP_INLINE friend Simd operator*(const Simd& a, const Simd& b) { return wrap(a.raw * b.raw); }
  JAXDSP_INLINE friend Simd operator/(const Simd& a, const Simd& b) { return wrap(a.raw / b.raw); }
  JAXDSP_INLINE Simd& operator+=(const Simd& other) { return *this = *this + other; }
  JAXDSP_INLINE Simd& operator-=(const Simd& other) { return *this = *this - other; }
  JAXDSP_INLINE Simd& operator*=(const Simd& other) { return *this = *this * other; }

  template <class Function>
  JAXDSP_INLINE Simd map(Function function) const {
    T values[N];
    store(values);
    for (T& value : values) value = function(value);
    return load(values);
  }
  JAXDSP_INLINE Simd sqrt() const {
    return map([](T value) { return std::sqrt(value); });
  }
  JAXDSP_INLINE Simd where_nonzero(const Simd& test) const {
    return wrap(test.raw != Raw{} ? raw : Raw{});
  }
  JAXDSP_INLINE T sum() const {
    T total = 0;
    for (int lane = 0; lane < N; ++lane) total += (*this)[lane];
    return total;
  }
};

template <class T>
constexpr int kLanes = JAXDSP_VECTOR_BYTES / sizeof(T);

// One full register of T.
template <class T>
using Vector = Simd<T, kLanes<T>>;

}  // namespace jaxdsp
