// The searches behind peak finding. Their results are int32 positions, and a list of peaks is
// (capacity) with a count (). Past its count, a result is zero.
#include <array>

#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

using Position = std::int32_t;

constexpr Index kBlock = 64;

// For a block of samples, one bit each: whether it is above the next and, of the one before, above
// it or level with it.
struct Tops {
  std::uint64_t sharp = 0, flat = 0;

  template <class T>
  JAXDSP_INLINE Tops(const T* x, Index size) {
    for (std::uint64_t i = 0; i < static_cast<std::uint64_t>(size); ++i) {
      const T before = (x - 1)[i], here = x[i], after = x[i + 1];
      sharp |= std::uint64_t((before < here) & (here > after)) << i;
      flat |= std::uint64_t((before == here) & (here > after)) << i;
    }
  }
};

// For each byte, the numbers of its set bits.
struct SetBits {
  alignas(32) Position of[256][8] = {};

  constexpr SetBits() {
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0, count = 0; bit < 8; ++bit) {
        if (byte >> bit & 1) of[byte][count++] = bit;
      }
    }
  }
};

// Lists `start` plus the number of each set bit, with no branch, and returns how many there are.
// It may write to all of a block's room.
JAXDSP_INLINE Index list_bits(std::uint64_t bits, Position start, Position* list) {
  static constexpr SetBits kSetBits;
  using Eight = Simd<Position, 8>;
  Index count = 0;
  JAXDSP_UNROLL
  for (int shift = 0; shift < kBlock; shift += 8) {
    const unsigned byte = bits >> shift & 255;
    (Eight::load(kSetBits.of[byte]) + Eight(start + shift)).store(list + count);
    count += __builtin_popcount(byte);
  }
  return count;
}

// maxima: the runs of equal samples that have a lower one on either side, as many as there is room
// for. Operands: x (samples), lengths (). Results: their middle samples, rounded down, and their
// sizes (capacity), and how many there are ().
template <class T>
void find_maxima(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands[0].extent(0), capacity = call.results[0].extent(0);
  const auto signals = batch.operand<T>(0, {samples});
  const auto lengths = batch.lengths(1, samples);
  const auto middles = batch.result<Position>(0, {capacity});
  const auto sizes = batch.result<Position>(1, {capacity});
  const auto counts = batch.result<Position>(2, {});

  share(call, batch.rows(), 1.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const T* x = signals[row];
      Position *middle = middles[row], *size = sizes[row];
      Index count = 0;
      for (Index start = 1, end = lengths[row] - 1; start < end; start += kBlock) {
        const Tops tops =
            start + kBlock <= end ? Tops(x + start, kBlock) : Tops(x + start, end - start);
        if (!tops.flat && count + kBlock <= capacity) {
          std::fill_n(size + count, kBlock / 2, 1);
          count += list_bits(tops.sharp, start, middle + count);
          continue;
        }
        for (std::uint64_t falls = tops.sharp | tops.flat; falls; falls &= falls - 1) {
          const Index right = start + __builtin_ctzll(falls);
          Index left = right;
          while (left > 1 && x[left - 1] == x[right]) --left;
          if (!(x[left - 1] < x[right])) continue;
          if (count < capacity) middle[count] = (left + right) / 2, size[count] = right - left + 1;
          ++count;
        }
      }
      *counts[row] = count;
      for (Position* y : {middle, size}) std::fill(y + std::min(count, capacity), y + capacity, 0);
    }
  });
}

// Finds one base of each peak; `side` is -1 or 1. A walk that comes to a listed peak which is no
// higher takes over that one's result, so a row of sorted peaks is passed over once.
template <class T>
void walk(const T* x, Index length, const Position* peaks, Index count, Index reach, Index side,
          Position* bases) {
  struct End {
    Position stop, next;  // Where a walk ended, and the first listed peak from there on.
  };
  const Scratch<End> ends(count);
  for (Index j = side < 0 ? 0 : count - 1; j >= 0 && j < count; j -= side) {
    const Index peak = peaks[j];
    bases[j] = 0;
    if (peak < 0 || peak >= length) continue;
    const Index limit = peak + side * std::min(reach + 1, side < 0 ? peak + 1 : length - peak);
    const T top = x[peak];
    T least = top;
    Index i = peak, base = peak, k = j + side;
    for (;;) {
      const Index neighbour = k >= 0 && k < count ? peaks[k] : limit;
      const bool ahead = side * (neighbour - i) >= 0 && side * (limit - neighbour) > 0;
      const Index until = ahead ? neighbour : limit;
      for (; i != until && x[i] <= top; i += side) {
        base = x[i] < least ? i : base;
        least = std::min(least, x[i]);
      }
      if (i == limit || !(x[i] <= top)) break;
      if (side * (limit - ends[k].stop) < 0) {
        k += side;
        continue;
      }
      if (x[bases[k]] < least) base = bases[k], least = x[base];
      i = ends[k].stop, k = ends[k].next;
    }
    bases[j] = base, ends[j] = {Position(i), Position(k)};
  }
}

// bases: on each side of a peak, the nearest of the lowest samples before one that is higher than
// the peak or NaN. Operands: x (samples), lengths (), peaks, counts. Results: the left and the
// right one. Options: reach, the furthest that they may lie.
template <class T>
void find_bases(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands[0].extent(0), capacity = call.results[0].extent(0);
  const Index reach = call.integer("reach", 0);
  const auto x = batch.operand<T>(0, {samples});
  const auto peaks = batch.operand<Position>(2, {capacity});
  const auto lengths = batch.lengths(1, samples), counts = batch.lengths(3, capacity);
  const std::array results{batch.result<Position>(0, {capacity}),
                           batch.result<Position>(1, {capacity})};
  share(call, 2 * batch.rows(), 4.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index task; tasks.take(task);) {
      const Index row = task / 2, count = counts[row];
      Position* bases = results[task % 2][row];
      walk(x[row], lengths[row], peaks[row], count, reach, task % 2 ? 1 : -1, bases);
      std::fill(bases + count, bases + capacity, 0);
    }
  });
}

// crossings: on each side of a peak, the nearest sample that is not above a level, or else its
// base. Operands: x (samples), peaks, counts, and for each peak the level and its left and right
// base. Results: the left and the right one.
template <class T>
void find_crossings(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands[0].extent(0), capacity = call.results[0].extent(0);
  const auto signals = batch.operand<T>(0, {samples});
  const auto peaks = batch.operand<Position>(1, {capacity});
  const auto counts = batch.lengths(2, capacity);
  const auto heights = batch.operand<T>(3, {capacity});
  const std::array limits{batch.operand<Position>(4, {capacity}),
                          batch.operand<Position>(5, {capacity})};
  const std::array results{batch.result<Position>(0, {capacity}),
                           batch.result<Position>(1, {capacity})};
  share(call, 2 * batch.rows(), 50.0 * batch.rows() * capacity, [&](Tasks& tasks) {
    for (Index task; tasks.take(task);) {
      const Index row = task / 2, side = task % 2 ? 1 : -1, count = samples ? counts[row] : 0;
      const T *x = signals[row], *levels = heights[row];
      const Position *at = peaks[row], *bases = limits[task % 2][row];
      Position* found = results[task % 2][row];
      for (Index j = 0; j < count; ++j) {
        const Index base = std::clamp<Index>(bases[j], 0, samples - 1);
        Index i = std::clamp<Index>(at[j], 0, samples - 1);
        while (side * (base - i) > 0 && x[i] > levels[j]) i += side;
        found[j] = i;
      }
      std::fill(found + count, found + capacity, 0);
    }
  });
}

// spaced: takes the peaks from the highest down, and drops those closer than `distance` to one that
// is kept. Operands: peaks, rising; counts; order (capacity), their numbers from lowest to highest.
// Result: 1 for each that is kept. Options: distance.
template <class>
void spaced(Call& call) {
  const Batch batch(call, 1);
  const Index capacity = call.results[0].extent(0), distance = call.integer("distance", 1);
  const auto peaks = batch.operand<Position>(0, {capacity});
  const auto counts = batch.lengths(1, capacity);
  const auto orders = batch.operand<Position>(2, {capacity});
  const auto results = batch.result<Position>(0, {capacity});
  share(call, batch.rows(), 20.0 * batch.rows() * capacity, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const Position *at = peaks[row], *order = orders[row];
      const Index count = counts[row];
      Position* kept = results[row];
      std::fill(std::fill_n(kept, count, 1), kept + capacity, 0);
      for (Index rank = capacity - 1; rank >= 0; --rank) {
        const Index j = order[rank];
        if (j < 0 || j >= count || !kept[j]) continue;
        const Index peak = at[j];
        for (Index i = j - 1; i >= 0 && peak - at[i] < distance; --i) kept[i] = 0;
        for (Index i = j + 1; i < count && at[i] - peak < distance; ++i) kept[i] = 0;
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(spaced, spaced)

JAXDSP_DEFINE_KERNEL_BY(maxima, operands, find_maxima)
JAXDSP_DEFINE_KERNEL_BY(bases, operands, find_bases)
JAXDSP_DEFINE_KERNEL_BY(crossings, operands, find_crossings)

}  // namespace jaxdsp
