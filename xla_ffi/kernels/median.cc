// median: puts x[n + k stride] on wire k for k < size, orders each of the given pairs of wires in
// turn, and takes y[n] from wire size / 2. Lanes run across n.
//
// Operands: x (samples); pairs (comparisons, 2), int32. Result: y (samples - (size - 1) stride).
// Options: size, stride.
#include "kernels.h"
#include "scratch.h"

namespace jaxdsp {
namespace {

constexpr int kVectors = 4;  // On each wire, to share the cost of reading a pair.
constexpr Index kOutputsPerTask = 4096;

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 1);
  const Index size = call.integer("size", 1, 1024), stride = call.integer("stride", 1, INT32_MAX);
  const Index count = call.results[0].extent(0), comparisons = call.operands.at(1).extent(1);
  const auto x = batch.operand<T>(0, {count + (size - 1) * stride});
  const auto* pairs = batch.table<std::int32_t>(1, {comparisons, 2});
  const auto y = batch.result<T>(0, {count});
  const auto is_wire = [=](Index wire) { return wire >= 0 && wire < size; };
  require(std::all_of(pairs, pairs + 2 * comparisons, is_wire), "a pair is out of range");

  const Index runs = ceil_div(count, kOutputsPerTask);
  const double cycles = 2.0 * (size + comparisons) / V::size() * batch.rows() * count;
  share(call, batch.rows() * runs, cycles, [&](Tasks& tasks) {
    const Scratch<V> memory(size * kVectors);
    V* wires = memory.data();
    for (Index task; tasks.take(task);) {
      const Index first = task % runs * kOutputsPerTask;
      const Index last = std::min(count, first + kOutputsPerTask);
      const T* in = x[task / runs];
      T* out = y[task / runs];
      for (Index n = first; n < last; n += kVectors * V::size()) {
        const auto at = [=](int v) { return std::min(n + v * V::size(), last); };
        for (Index k = 0; k < size; ++k) {
          for (int v = 0; v < kVectors; ++v) {
            wires[k * kVectors + v] = V::load(in + k * stride + at(v), last - at(v));
          }
        }
        for (const auto* pair = pairs; pair != pairs + 2 * comparisons; pair += 2) {
          V *low = wires + pair[0] * kVectors, *high = wires + pair[1] * kVectors;
          JAXDSP_UNROLL
          for (int v = 0; v < kVectors; ++v) {
            const auto a = low[v].raw, b = high[v].raw;
            low[v].raw = a < b ? a : b;
            high[v].raw = a > b ? a : b;
          }
        }
        for (int v = 0; v < kVectors; ++v)
          wires[size / 2 * kVectors + v].store(out + at(v), last - at(v));
      }
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(median, run)

}  // namespace jaxdsp
