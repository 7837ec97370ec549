// Moves data between separate rows and the lanes of vectors.
#pragma once

#include <algorithm>
#include <type_traits>

#include "simd/simd.h"

namespace jaxdsp {
namespace detail {

// Lane i of the result is lane Pick::at(i) of the concatenation of a and b.
template <class Pick, class V, int... I>
JAXDSP_INLINE V shuffle(const V& a, const V& b, std::integer_sequence<int, I...>) {
#if defined(__clang__)
  return V::wrap(__builtin_shufflevector(a.raw, b.raw, Pick::at(I)...));
#else
  using Lane = std::conditional_t<sizeof(typename V::Scalar) == 4, std::int32_t, std::int64_t>;
  return V::wrap(
      __builtin_shuffle(a.raw, b.raw, typename Simd<Lane, V::size()>::Raw{Pick::at(I)...}));
#endif
}

// Alternates the lanes of two vectors, from one half of each group of `Group` lanes.
template <int N, int Group, int Half>
struct Interleave {
  static constexpr int at(int i) {
    return i / Group * Group + Half * Group / 2 + i % Group / 2 + i % 2 * N;
  }
};

// Alternates the even (or the odd) blocks of two vectors.
template <int N, int Block, int Odd>
struct SwapBlocks {
  static constexpr int at(int i) { return (i & Block ? N + i - Block : i) + Odd * Block; }
};

template <int First, int Step>
struct Run {
  static constexpr int at(int i) { return First + Step * i; }
};

template <class Low, class High, int Distance, class V>
JAXDSP_INLINE void exchange(V* rows) {
  constexpr int N = V::size();
  constexpr auto lanes = std::make_integer_sequence<int, N>();
  JAXDSP_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i & Distance) continue;
    const V a = rows[i], b = rows[i + Distance];
    rows[i] = shuffle<Low>(a, b, lanes);
    rows[i + Distance] = shuffle<High>(a, b, lanes);
  }
}

template <int Block, class V>
JAXDSP_INLINE void swap_blocks(V* rows) {
  constexpr int N = V::size();
  if constexpr (Block < N) {
    exchange<SwapBlocks<N, Block, 0>, SwapBlocks<N, Block, 1>, Block>(rows);
    swap_blocks<2 * Block>(rows);
  }
}

}  // namespace detail

// Transposes a square of V::size() vectors in place.
template <class V>
JAXDSP_INLINE void transpose(V* rows) {
  constexpr int N = V::size();
  if constexpr (sizeof(typename V::Scalar) == 4 && N >= 4) {
    // Interleaving within 16 bytes is one instruction everywhere; swapping single floats is not.
    using Low = detail::Interleave<N, 4, 0>;
    using High = detail::Interleave<N, 4, 1>;
    detail::exchange<Low, High, 2>(rows);
    detail::exchange<Low, High, 1>(rows);
    detail::swap_blocks<4>(rows);
  } else {
    detail::swap_blocks<1>(rows);
  }
}

// The lanes a0, b0, a1, b1, ... as two vectors.
template <class V>
JAXDSP_INLINE std::pair<V, V> zip(const V& a, const V& b) {
  constexpr int N = V::size();
  if constexpr (N == 1) {
    return {a, b};
  } else {
    constexpr auto lanes = std::make_integer_sequence<int, N>();
    return {detail::shuffle<detail::Interleave<N, N, 0>>(a, b, lanes),
            detail::shuffle<detail::Interleave<N, N, 1>>(a, b, lanes)};
  }
}

// Lanes First, First + Step, ... of the concatenation of a and b.
template <int First, int Step, class V>
JAXDSP_INLINE V run_of(const V& a, const V& b) {
  if constexpr (V::size() == 1) {
    return First == 0 ? a : b;
  } else {
    return detail::shuffle<detail::Run<First, Step>>(a, b,
                                                     std::make_integer_sequence<int, V::size()>());
  }
}

// The inverse of `zip`.
template <class V>
JAXDSP_INLINE std::pair<V, V> unzip(const V& low, const V& high) {
  return {run_of<0, 2>(low, high), run_of<1, 2>(low, high)};
}

template <class V>
JAXDSP_INLINE V reversed(const V& a) {
  return run_of<V::size() - 1, -1>(a, a);
}

// Calls put(i, v) for i < count, where lane l of v is rows[l][i].
template <class V, class Put>
JAXDSP_INLINE void rows_to_lanes(const typename V::Scalar* const* rows, Index count, Put put) {
  constexpr int N = V::size();
  Index i = 0;
  for (; i + N <= count; i += N) {
    V square[N];
    JAXDSP_UNROLL
    for (int lane = 0; lane < N; ++lane) square[lane] = V::load(rows[lane] + i);
    transpose(square);
    JAXDSP_UNROLL
    for (int j = 0; j < N; ++j) put(i + j, square[j]);
  }
  for (; i < count; ++i) {
    typename V::Scalar column[N];
    for (int lane = 0; lane < N; ++lane) column[lane] = rows[lane][i];
    put(i, V::load(column));
  }
}

// `rows_to_lanes` for rows that start `hop` apart in one signal, where hop is from the number of
// lanes to `count`. Only the first hop is transposed: vector i + hop is vector i moved down a lane.
// Some i are put twice.
template <class V, class Put>
JAXDSP_INLINE void frames_to_lanes(const typename V::Scalar* signal, Index hop, Index count,
                                   Put put) {
  constexpr int N = V::size();
  const auto* last = signal + (N - 1) * hop;
  for (Index first = 0; first < hop; first += N) {
    Index i = std::min(first, hop - N);
    V square[N];
    JAXDSP_UNROLL
    for (int lane = 0; lane < N; ++lane) {
      // The hardware cannot predict this pattern, so the next frames' samples are fetched here.
      prefetch(last, count + first * N + lane * N);
      square[lane] = V::load(signal + lane * hop + i);
    }
    transpose(square);
    JAXDSP_UNROLL
    for (int j = 0; j < N; ++j) put(i + j, square[j]);
    for (i += hop; i + N <= count; i += hop) {
      JAXDSP_UNROLL
      for (int j = 0; j < N; ++j) put(i + j, square[j] = run_of<1, 1>(square[j], V(last[i + j])));
    }
    JAXDSP_UNROLL
    for (int j = 0; j < N; ++j) {
      if (i + j < count) put(i + j, run_of<1, 1>(square[j], V(last[i + j])));
    }
  }
}

// Sets rows[l][i] to lane l of get(i), for i < count.
template <class V, class Get>
JAXDSP_INLINE void lanes_to_rows(typename V::Scalar* const* rows, Index count, Get get) {
  constexpr int N = V::size();
  Index i = 0;
  for (; i + N <= count; i += N) {
    V square[N];
    JAXDSP_UNROLL
    for (int j = 0; j < N; ++j) square[j] = get(i + j);
    transpose(square);
    JAXDSP_UNROLL
    for (int lane = 0; lane < N; ++lane) square[lane].store(rows[lane] + i);
  }
  for (; i < count; ++i) {
    const V column = get(i);
    for (int lane = 0; lane < N; ++lane) rows[lane][i] = column[lane];
  }
}

}  // namespace jaxdsp
