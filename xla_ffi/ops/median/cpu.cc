// median: y[n] is the middle one of x[n + offsets[k]], the upper one of an even number, or NaN if
// one of them is.
//
// Operands: x (samples); offsets (size), int32 and rising from 0; pairs (comparisons, 2), int32: a
// network that leaves the median on wire size / 2, or none. Result: y (samples - last offset).
#include <limits>

#include "ops/median/sliding_median.h"
#include "runtime/call.h"
#include "runtime/scratch.h"

namespace jaxdsp {
namespace {

constexpr int kVectors = 4;  // Vectors on each wire, which share the cost of reading a pair.
constexpr Index kOutputsPerTask = 4096;
// The largest network, for each lane. Above that, sliding_median.h is quicker.
constexpr Index kMostComparisons = 24;

struct Window {
  const std::int32_t *offsets, *pairs;
  Index size, comparisons;
};

// Orders each pair of wires in turn. Lanes run across outputs.
template <class T>
void by_network(const Window& w, const T* x, T* y, Index count, Vector<T>* wires) {
  using V = Vector<T>;
  for (Index n = 0; n < count; n += kVectors * V::size()) {
    const auto at = [=](int v) { return std::min(n + v * V::size(), count); };
    V unordered[kVectors] = {};
    for (Index k = 0; k < w.size; ++k) {
      JAXDSP_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const V value = V::load(x + w.offsets[k] + at(v), count - at(v));
        unordered[v].raw = value.raw != value.raw ? value.raw : unordered[v].raw;
        wires[k * kVectors + v] = value;
      }
    }
    for (const auto* pair = w.pairs; pair != w.pairs + 2 * w.comparisons; pair += 2) {
      V *low = wires + pair[0] * kVectors, *high = wires + pair[1] * kVectors;
      JAXDSP_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto a = low[v].raw, b = high[v].raw;
        low[v].raw = a < b ? a : b;
        high[v].raw = a > b ? a : b;
      }
    }
    for (int v = 0; v < kVectors; ++v) {
      (wires[w.size / 2 * kVectors + v] + unordered[v]).store(y + at(v), count - at(v));
    }
  }
}

template <class T>
void by_selection(const Window& w, const T* x, T* y, Index count) {
  std::vector<T> near(w.size);
  for (Index n = 0; n < count; ++n) {
    for (Index k = 0; k < w.size; ++k) near[k] = x[n + w.offsets[k]];
    const bool ordered = std::none_of(near.begin(), near.end(), [](T v) { return v != v; });
    if (ordered) std::nth_element(near.begin(), near.begin() + w.size / 2, near.end());
    y[n] = ordered ? near[w.size / 2] : std::numeric_limits<T>::quiet_NaN();
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 1);
  const Index count = call.results[0].extent(0);
  const Index size = call.operands.at(1).extent(0), comparisons = call.operands.at(2).extent(1);
  const Window w{batch.table<std::int32_t>(1, {size}),
                 batch.table<std::int32_t>(2, {comparisons, 2}), size, comparisons};
  const auto* end = w.offsets + size;
  require(size >= 1 && size < (1 << 28) && w.offsets[0] == 0 &&
              std::adjacent_find(w.offsets, end, std::greater_equal<>()) == end,
          "offsets must rise from 0");
  const auto is_wire = [=](Index wire) { return wire >= 0 && wire < size; };
  require(std::all_of(w.pairs, w.pairs + 2 * comparisons, is_wire), "a pair is out of range");
  const auto x = batch.operand<T>(0, {count + end[-1]});
  const auto y = batch.result<T>(0, {count});

  const bool sliding =
      end[-1] == size - 1 && (comparisons == 0 || comparisons > kMostComparisons * kLanes<T>);
  const Index block = std::max(kOutputsPerTask, sliding ? 2 * size : 0);
  const Index runs = ceil_div(count, block);
  const double cycles = sliding       ? 60
                        : comparisons ? 2.0 * (size + comparisons) / kLanes<T>
                                      : 20.0 * size;
  share(call, batch.rows() * runs, cycles * batch.rows() * count, [&](Tasks& tasks) {
    const Scratch<Vector<T>> wires(comparisons ? size * kVectors : 0);
    SlidingMedian<T> slider;
    for (Index task; tasks.take(task);) {
      const Index first = task % runs * block, outputs = std::min(block, count - first);
      const T* in = x[task / runs] + first;
      T* out = y[task / runs] + first;
      if (sliding) {
        slider.run(in, size, out, outputs);
      } else if (comparisons) {
        by_network(w, in, out, outputs, wires.data());
      } else {
        by_selection(w, in, out, outputs);
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(median, run)

}  // namespace jaxdsp
