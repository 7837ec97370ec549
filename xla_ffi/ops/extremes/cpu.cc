// extremes: in each band of each frame, the means of the lowest and of the highest few values, or
// NaN if any value is. Lanes run across frames.
//
// Operands: S (bins, frames); bands (count, 3), int32: the first bin, the bin after the last, and
// how many to take. Results: lowest (count, frames), highest (count, frames).
#include <limits>

#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr int kVectors = 4;  // Independent chains of comparisons.

struct Band {
  Index first, last, taken;
};

// Keeps the highest of `sign` times the values in order, by passing each down the list.
template <class T>
void mean_of_highest(const T* S, Index frames, Band band, T sign, Index count, T* out,
                     Vector<T>* kept) {
  using V = Vector<T>;
  const auto at = [=](int v) { return std::min<Index>(v * V::size(), count); };
  std::fill_n(kept, band.taken * kVectors, V(-std::numeric_limits<T>::infinity()));
  V sums[kVectors] = {};
  for (Index bin = band.first; bin < band.last; ++bin) {
    V values[kVectors];
    JAXDSP_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      values[v] = sign * V::load(S + bin * frames + at(v), count - at(v));
      sums[v].raw = values[v].raw != values[v].raw ? values[v].raw : sums[v].raw;
    }
    for (V* place = kept; place != kept + band.taken * kVectors; place += kVectors) {
      JAXDSP_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto a = place[v].raw, b = values[v].raw;
        place[v].raw = a > b ? a : b;
        values[v].raw = a < b ? a : b;
      }
    }
  }
  for (int v = 0; v < kVectors; ++v) {
    for (Index k = 0; k < band.taken; ++k) sums[v] += kept[k * kVectors + v];
    (sums[v] * (sign / band.taken)).store(out + at(v), count - at(v));
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index count = call.results[0].extent(1), frames = call.results[0].extent(0);
  const Index bins = call.operands.at(0).extent(1);
  const auto S = batch.operand<T>(0, {bins, frames});
  const auto* table = batch.table<std::int32_t>(1, {count, 3});
  const auto lowest = batch.result<T>(0, {count, frames});
  const auto highest = batch.result<T>(1, {count, frames});

  std::vector<Band> bands;
  double comparisons = 0;
  for (const auto* row = table; row != table + 3 * count; row += 3) {
    const Band band = bands.emplace_back(Band{row[0], row[1], row[2]});
    require(band.first >= 0 && band.last <= bins && band.taken >= 1 &&
                band.taken <= band.last - band.first,
            "a band is out of range");
    comparisons += 2.0 * (band.last - band.first) * (band.taken + 2);
  }
  const Index width = kVectors * kLanes<T>, tiles = ceil_div(frames, width);
  share(
      call, batch.rows() * tiles, kVectors * comparisons * batch.rows() * tiles, [&](Tasks& tasks) {
        const Scratch<Vector<T>> kept(bins * kVectors);
        for (Index task; tasks.take(task);) {
          const Index row = task / tiles, first = task % tiles * width;
          for (Index b = 0; b < count; ++b) {
            for (const T sign : {T(-1), T(1)}) {
              mean_of_highest(S[row] + first, frames, bands[b], sign,
                              std::min(width, frames - first),
                              (sign < 0 ? lowest : highest)[row] + b * frames + first, kept.data());
            }
          }
        }
      });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(extremes, run)

}  // namespace jaxdsp
