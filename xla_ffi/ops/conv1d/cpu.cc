// conv1d: y[o, n] = sum over c and k of w[o, c, k] x[c, n hop + k dilation - left], with x zero
// outside its range. With one tap, that is a matrix product. Lanes run across n.
//
// Operands: x (channels, samples), w (outputs, channels, taps). Result: y (outputs, size).
// Options: hop, left, dilation.
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

// Sums are held in registers for this many outputs and vectors, over a panel of this many terms.
constexpr int kOutputs = 4, kVectors = 3;
constexpr Index kDepth = 256;

// Sets panel[j kVectors + v] for j < count to the samples from start + j on, `hop` apart.
template <class T>
void pack(const T* x, Index samples, Index start, Index hop, Index count, Vector<T>* panel,
          T* spare) {
  using V = Vector<T>;
  if (hop == 1) {
    const T* run = zero_extended(x, samples, start, count + kVectors * V::size() - 1, spare);
    for (Index j = 0; j < count; ++j) {
      for (int v = 0; v < kVectors; ++v) panel[j * kVectors + v] = V::load(run + j + v * V::size());
    }
    return;
  }
  for (int v = 0; v < kVectors; ++v) {
    const T* rows[V::size()];
    for (int lane = 0; lane < V::size(); ++lane) {
      const Index first = start + (v * V::size() + lane) * hop;
      rows[lane] = zero_extended(x, samples, first, count, spare + lane * kDepth);
    }
    rows_to_lanes<V>(rows, count,
                     [=](Index j, const V& lanes) { panel[j * kVectors + v] = lanes; });
  }
}

// Adds the panel's terms to `count` values in each of `outputs` rows; or sets them, if `first`.
template <class T>
void multiply(const Vector<T>* panel, Index terms, const T* w, Index depth, Index outputs, T* y,
              Index size, Index count, bool first) {
  using V = Vector<T>;
  for (Index output = 0; output < outputs; output += kOutputs) {
    const T* weights[kOutputs];
    for (int o = 0; o < kOutputs; ++o) weights[o] = w + std::min(output + o, outputs - 1) * depth;
    V sums[kOutputs][kVectors] = {};
    for (Index j = 0; j < terms; ++j) {
      JAXDSP_UNROLL
      for (int o = 0; o < kOutputs; ++o) {
        JAXDSP_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[o][v] += weights[o][j] * panel[j * kVectors + v];
      }
    }
    JAXDSP_UNROLL
    for (int o = 0; o < kOutputs; ++o) {
      JAXDSP_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Index left = count - v * V::size();
        if (output + o >= outputs || left <= 0) continue;
        T* target = y + (output + o) * size + v * V::size();
        (first ? sums[o][v] : sums[o][v] + V::load(target, left)).store(target, left);
      }
    }
  }
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index channels = call.operands.at(0).extent(1), samples = call.operands[0].extent(0);
  const Index taps = call.operands.at(1).extent(0), depth = channels * taps;
  const Index outputs = call.results[0].extent(1), size = call.results[0].extent(0);
  const Index hop = call.integer("hop", 1, INT32_MAX), left = call.integer("left", 0, INT32_MAX);
  const Index dilation = call.integer("dilation", 1, INT32_MAX);
  const auto x = batch.operand<T>(0, {channels, samples});
  const auto w = batch.operand<T>(1, {outputs, channels, taps});
  const auto y = batch.result<T>(0, {outputs, size});

  const Index width = kVectors * kLanes<T>, tiles = ceil_div(size, width);
  const double tile_cycles = kVectors * (2.0 + depth) * (outputs / 2.0 + 4);
  const Index per_task = static_cast<Index>(std::ceil(20e3 / tile_cycles));
  const Index runs = ceil_div(tiles, per_task);
  share(call, batch.rows() * runs, tile_cycles * batch.rows() * tiles, [&](Tasks& tasks) {
    const Scratch<Vector<T>> panel(kDepth * kVectors);
    const Scratch<T> spare(kDepth * kLanes<T>);
    const auto compute = [&](Index row, Index first) {
      const T *in = x[row], *weights = w[row];
      Index channel = 0, tap = 0, done = 0;
      do {
        const Index terms = std::min(kDepth, depth - done);
        for (Index j = 0; j < terms;) {
          const Index count = dilation == 1 ? std::min(taps - tap, terms - j) : 1;
          pack(in + channel * samples, samples, first * hop + tap * dilation - left, hop, count,
               panel.data() + j * kVectors, spare.data());
          j += count, tap += count;
          if (tap == taps) tap = 0, ++channel;
        }
        multiply(panel.data(), terms, weights + done, depth, outputs, y[row] + first, size,
                 std::min(width, size - first), done == 0);
        done += terms;
      } while (done < depth);
    };
    for (Index task; outputs > 0 && tasks.take(task);) {
      const Index first = task % runs * per_task, last = std::min(tiles, first + per_task);
      for (Index tile = first; tile < last; ++tile) compute(task / runs, tile * width);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(conv1d, run)

}  // namespace jaxdsp
