// The searches behind peak finding. Their results are int32 positions, and a list of peaks is
// (capacity) with a count (). Past its count, a result is zero.
#include "kernels.h"

namespace jaxdsp {
namespace {

using Position = std::int32_t;

// maxima: the runs of equal samples that have a lower one on either side, as many as there is room
// for. Operands: x (samples), lengths (). Results: their first and their last samples (capacity),
// and how many there are ().
template <class T>
void find_maxima(Call& call) {
  constexpr Index kBlock = 64;
  const Batch batch(call, 1);
  const Index samples = call.operands[0].extent(0), capacity = call.results[0].extent(0);
  const auto signals = batch.operand<T>(0, {samples});
  const auto lengths = batch.lengths(1, samples);
  const auto firsts = batch.result<Position>(0, {capacity});
  const auto lasts = batch.result<Position>(1, {capacity});
  const auto counts = batch.result<Position>(2, {});

  share(call, batch.rows(), 2.0 * batch.rows() * samples, [&](Tasks& tasks) {
    for (Index row; tasks.take(row);) {
      const T* x = signals[row];
      Position *first = firsts[row], *last = lasts[row];
      Index count = 0;
      for (Index start = 1, end = lengths[row] - 1; start < end; start += kBlock) {
        std::uint64_t falls = 0;
        for (Index i = 0, size = std::min(kBlock, end - start); i < size; ++i) {
          const T* at = x + start + i;
          falls |= std::uint64_t((at[-1] <= at[0]) & (at[0] > at[1])) << i;
        }
        for (; falls; falls &= falls - 1) {
          const Index right = start + __builtin_ctzll(falls);
          Index left = right;
          while (left > 1 && x[left - 1] == x[right]) --left;
          if (!(x[left - 1] < x[right])) continue;
          if (count < capacity) first[count] = left, last[count] = right;
          ++count;
        }
      }
      *counts[row] = count;
      for (Position* y : {first, last}) std::fill(y + std::min(count, capacity), y + capacity, 0);
    }
  });
}

// Fills the two results with find(row)(j, side), for each peak j and for the sides -1 and 1.
template <class Find>
void for_each_side(Call& call, const Batch& batch, const Lengths& counts, Find find) {
  constexpr Index kPeaksPerTask = 256;
  const Index capacity = call.results[0].extent(0), runs = ceil_div(capacity, kPeaksPerTask);
  const auto lefts = batch.result<Position>(0, {capacity});
  const auto rights = batch.result<Position>(1, {capacity});
  const double cycles = batch.rows() * (50.0 * capacity + call.operands[0].extent(0));
  share(call, batch.rows() * runs, cycles, [&](Tasks& tasks) {
    for (Index task; tasks.take(task);) {
      const Index row = task / runs, first = task % runs * kPeaksPerTask, count = counts[row];
      const auto in_row = find(row);
      Position *left = lefts[row], *right = rights[row];
      for (Index j = first; j < std::min(first + kPeaksPerTask, capacity); ++j) {
        left[j] = j < count ? in_row(j, -1) : 0;
        right[j] = j < count ? in_row(j, 1) : 0;
      }
    }
  });
}

// bases: on each side of a peak, the nearest of the lowest samples before one that is higher than
// the peak or NaN. Operands: x (samples), lengths (), peaks, counts. Results: the left and the
// right one. Options: reach, the furthest that they may lie.
template <class T>
void find_bases(Call& call) {
  const Batch batch(call, 1);
  const Index samples = call.operands[0].extent(0), capacity = call.results[0].extent(0);
  const Index reach = call.integer("reach", 0);
  const auto signals = batch.operand<T>(0, {samples});
  const auto lengths = batch.lengths(1, samples);
  const auto peaks = batch.operand<Position>(2, {capacity});
  for_each_side(call, batch, batch.lengths(3, capacity), [&](Index row) {
    return [=, x = signals[row], at = peaks[row], end = lengths[row]](Index j, Index side) {
      const Index peak = at[j];
      if (peak < 0 || peak >= end) return Index(0);
      const Index stop = side * std::min(reach + 1, side < 0 ? peak + 1 : end - peak) + peak;
      const T top = x[peak];
      T least = top;
      Index base = peak;
      for (Index i = peak; i != stop && x[i] <= top; i += side) {
        base = x[i] < least ? i : base;
        least = std::min(least, x[i]);
      }
      return base;
    };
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
  const auto levels = batch.operand<T>(3, {capacity});
  const auto lefts = batch.operand<Position>(4, {capacity});
  const auto rights = batch.operand<Position>(5, {capacity});
  for_each_side(call, batch, batch.lengths(2, capacity), [&](Index row) {
    return [=, x = signals[row], at = peaks[row], level = levels[row], left = lefts[row],
            right = rights[row]](Index j, Index side) {
      Index i = at[j];
      if (i < 0 || i >= samples) return Index(0);
      const Index base = std::clamp<Index>((side < 0 ? left : right)[j], 0, samples - 1);
      while (side * (base - i) > 0 && x[i] > level[j]) i += side;
      return i;
    };
  });
}

}  // namespace

// spaced: takes the peaks from the highest down, and drops those closer than `distance` to one that
// is kept. Operands: peaks, rising; counts; order (capacity), their numbers from lowest to highest.
// Result: 1 for each that is kept. Options: distance.
void kernels::spaced(Call& call) {
  const DelayFork delay;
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

JAXDSP_DEFINE_KERNEL_BY(operands, maxima, find_maxima)
JAXDSP_DEFINE_KERNEL_BY(operands, bases, find_bases)
JAXDSP_DEFINE_KERNEL_BY(operands, crossings, find_crossings)

}  // namespace jaxdsp
