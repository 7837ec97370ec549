// The median of a window of any length, at a cost that hardly depends on it.
//
// A block of samples is ranked once, by a radix sort. The window is then a set of ranks, one bit
// each, and a step moves the median to the next rank in the set at most.
#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "simd/simd.h"

namespace jaxdsp {

template <class T>
class SlidingMedian {
 public:
  // y[n] is the median of x[n] to x[n + size - 1], for n < count.
  void run(const T* x, Index size, T* y, Index count) {
    const Index samples = count + size - 1;
    rank(x, samples);
    present_.assign(samples / 64 + 1, 0);
    Index last_nan = -1;
    const auto enter = [&](Index i) {
      flip(ranks_[i]);
      if (x[i] != x[i]) last_nan = i;
    };
    for (Index i = 0; i < size; ++i) enter(i);
    Index middle = from(0);
    for (Index i = 0; i < size / 2; ++i) middle = from(middle + 1);
    for (Index n = 0;; ++n) {
      y[n] = last_nan >= n ? x[last_nan] : x[sorted_[middle].place];
      if (n + 1 == count) return;
      const Index leaving = ranks_[n], entering = ranks_[n + size];
      flip(leaving);
      enter(n + size);
      const Index surplus = Index(entering < middle) - Index(leaving < middle);
      middle = surplus > 0 ? before(middle) : from(middle - surplus);
    }
  }

 private:
  using Key = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int kBits = 8 * sizeof(T), kDigit = 11, kDigits = (kBits + kDigit - 1) / kDigit;
  struct Entry {
    Key key;
    std::int32_t place;
  };

  static Index digit(Key key, int d) { return key >> d * kDigit & ((1 << kDigit) - 1); }

  void rank(const T* x, Index samples) {
    sorted_.resize(samples), spare_.resize(samples), ranks_.resize(samples);
    starts_.assign(kDigits, {});
    for (Index i = 0; i < samples; ++i) {
      Key key;
      std::memcpy(&key, x + i, sizeof key);
      // As integers, floats are in order once the negative ones are inverted and put first.
      key ^= -(key >> (kBits - 1)) | Key(1) << (kBits - 1);
      sorted_[i] = {key, static_cast<std::int32_t>(i)};
      for (int d = 0; d < kDigits; ++d) ++starts_[d][digit(key, d)];
    }
    for (int d = 0; d < kDigits; ++d) {
      auto& starts = starts_[d];
      if (starts[digit(sorted_[0].key, d)] == samples) continue;
      std::int32_t total = 0;
      for (std::int32_t& start : starts) total += std::exchange(start, total);
      for (const Entry& entry : sorted_) spare_[starts[digit(entry.key, d)]++] = entry;
      sorted_.swap(spare_);
    }
    for (Index r = 0; r < samples; ++r) ranks_[sorted_[r].place] = r;
  }

  void flip(Index r) { present_[r >> 6] ^= std::uint64_t(1) << (r & 63); }

  // The least rank in the window from r on, and the greatest before r. There must be one.
  Index from(Index r) const {
    Index word = r >> 6;
    std::uint64_t bits = present_[word] & ~std::uint64_t(0) << (r & 63);
    while (!bits) bits = present_[++word];
    return 64 * word + __builtin_ctzll(bits);
  }
  Index before(Index r) const {
    Index word = r >> 6;
    std::uint64_t bits = present_[word] & ~(~std::uint64_t(0) << (r & 63));
    while (!bits) bits = present_[--word];
    return 64 * word + 63 - __builtin_clzll(bits);
  }

  std::vector<Entry> sorted_, spare_;
  std::vector<std::int32_t> ranks_;
  std::vector<std::array<std::int32_t, 1 << kDigit>> starts_;
  std::vector<std::uint64_t> present_;
};

}  // namespace jaxdsp
