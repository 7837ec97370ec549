// distance: the sums of comparison.h, for which it stores neither spectrogram.
// Result: (3, frames), zero from a row's count on.
//
// distance_adjoint takes that result's cotangent as well, and gives the cotangent of x.
#include "comparison.h"
#include "kernels.h"
#include "overlap_add.h"

namespace jaxdsp {
namespace {

template <class V, class T>
void compare(Call& call, const Pair<T>& p) {
  constexpr Index kWidth = V::size();
  const Batch& batch = p.batch;
  const auto sums = batch.result<T>(0, {3, p.frames});
  const auto plan = RealTransform<V>::of(p.n_fft);
  const Index vectors = batch.rows() * ceil_div(p.frames, kWidth);
  const Index run = kWidth * std::clamp<Index>(vectors / 32, 1, 64), runs = ceil_div(p.frames, run);
  share(call, batch.rows() * runs, 3 * vectors * transform_cycles(p.n_fft), [&](Tasks& tasks) {
    Comparison<V> comparison(p, *plan);
    const Scratch<V> held(p.held());
    for (Index task; tasks.take(task);) {
      const Index row = task / runs, first = task % runs * run,
                  last = std::min(first + run, p.frames);
      const Index valid = std::clamp(p.counts[row], first, last);
      for (Index frame = first; frame < valid; frame += kWidth) {
        const Index count = std::min(kWidth, valid - frame);
        comparison.hold(row, frame, count, held.data());
        comparison.store_sums(count, sums[row] + frame);
      }
      for (int i = 0; i < 3; ++i) std::fill_n(sums[row] + i * p.frames + valid, last - valid, T(0));
    }
  });
}

template <class T>
void forward(Call& call) {
  const Pair<T> p(call, Batch(call, 2), call.results[0]);
  p.n_fft <= kLongestAcrossLanes ? compare<Vector<T>>(call, p) : compare<Simd<T, 1>>(call, p);
}

template <class V, class T>
void pull_back(Call& call, const Pair<T>& p) {
  const auto cotangent = p.batch.template operand<T>(call.operands.size() - 1, {3, p.frames});
  const auto plan = RealTransform<V>::of(p.n_fft);
  const auto make_source = [&] {
    return [&, held = Scratch<V>(p.held()), comparison = Comparison<V>(p, *plan)](
               Index row, Index first, Index count) mutable {
      const T* of_sums = cotangent[row] + first;
      comparison.hold(row, first, count, held.data());
      return comparison.pull_back(row, held.data(), V::load(of_sums, count),
                                  V::load(of_sums + 2 * p.frames, count));
    };
  };
  overlap_add<V, T>(call, p.batch, p.framing, p.lengths, p.counts, 4 * transform_cycles(p.n_fft),
                    make_source);
}

template <class T>
void adjoint(Call& call) {
  const Pair<T> p(call, Batch(call, 1), call.operands.at(call.operands.size() - 1));
  require(call.results[0].extent(0) == p.samples, "the result must be as long as x");
  p.n_fft <= kLongestAcrossLanes ? pull_back<Vector<T>>(call, p) : pull_back<Simd<T, 1>>(call, p);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(distance, forward)
JAXDSP_DEFINE_KERNEL(distance_adjoint, adjoint)

}  // namespace jaxdsp
