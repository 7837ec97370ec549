// logarithm: y = scale (log max(x, floor) - log reference), for x that is not negative. The floor
// is `least`, or `share` of the example's peak if that is more. A NaN in the peak reaches all of y.
//
// Operands: x (bands, frames); floors (1 or 2), which are least and any share. Both are positive.
// Result: y (bands, frames), which may be x's memory. Options: scale, reference.
#include "ops/logarithm/levels.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

constexpr Index kValuesPerTask = 1 << 14;

template <class T>
T peak_of(const T* x, Index count) {
  using V = Vector<T>;
  constexpr int kChains = 4;
  V peaks[kChains] = {}, sums[kChains] = {};
  Index i = 0;
  for (; i + kChains * V::size() <= count; i += kChains * V::size()) {
    JAXDSP_UNROLL
    for (int c = 0; c < kChains; ++c) {
      const V v = V::load(x + i + c * V::size());
      peaks[c] = V::wrap(v.raw > peaks[c].raw ? v.raw : peaks[c].raw), sums[c] += v;
    }
  }
  T peak = 0;
  for (; i < count; ++i) peak = larger(peak, x[i]);
  for (int c = 0; c < kChains; ++c) {
    // The maxima ignore a NaN, so it is detected in the sums.
    if (std::isnan(sums[c].sum())) return NAN;
    for (int lane = 0; lane < V::size(); ++lane) peak = larger<T>(peak, peaks[c][lane]);
  }
  return peak;
}

template <class T>
void take_logs(const T* x, T* y, Index count, const Levels<T> level) {
  using V = Vector<T>;
  Index i = 0;
  for (; i + V::size() <= count; i += V::size()) level(V::load(x + i)).store(y + i);
  if (i < count) level(V::load(x + i, count - i)).store(y + i, count - i);
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Index bands = call.results[0].extent(1), frames = call.results[0].extent(0);
  const Index size = bands * frames, terms = call.operands.at(1).extent(0), rows = batch.rows();
  require(terms == 1 || terms == 2, "there are one or two floors");
  const auto x = batch.operand<T>(0, {bands, frames}), floors = batch.operand<T>(1, {terms});
  const auto y = batch.result<T>(0, {bands, frames});
  // With threads to spare, this thread takes the rows in turn and shares out each one.
  const bool spare = 2 * rows <= call.threads();
  const double cycles = 16.0 * size / kLanes<T>;
  const Index pieces = ceil_div(size, kValuesPerTask);
  const auto for_each_piece = [&](double cost, auto work) {
    share(call, pieces, spare ? cost : 0, [&](Tasks& tasks) {
      for (Index piece; tasks.take(piece);) {
        const Index first = piece * kValuesPerTask;
        work(piece, first, std::min(kValuesPerTask, size - first));
      }
    });
  };

  share(call, rows, spare ? 0 : rows * cycles, [&](Tasks& tasks) {
    std::vector<T> peaks(pieces);
    for (Index row; tasks.take(row);) {
      T least = floors[row][0];
      if (terms == 2) {
        for_each_piece(cycles / 4, [&](Index piece, Index first, Index count) {
          peaks[piece] = peak_of(x[row] + first, count);
        });
        least = larger(least, floors[row][1] * peak_of(peaks.data(), pieces));
      }
      const Levels<T> level(call, least);
      for_each_piece(cycles, [&](Index, Index first, Index count) {
        take_logs(x[row] + first, y[row] + first, count, level);
      });
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(logarithm, run)

}  // namespace jaxdsp
