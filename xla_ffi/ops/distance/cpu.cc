// distance: the sums of comparison.h, for which it stores neither spectrogram.
// Result: (3, frames), zero from a row's count on.
//
// distance_adjoint takes that result's cotangent as well, and gives the cotangent of x.
#include "ops/distance/comparison.h"
#include "ops/stft/overlap_add.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class V, class T>
void compare(Call& call, const Pair<T>& args) {
  constexpr Index kWidth = V::size();
  const auto sums = args.batch.template result<T>(0, {3, args.frames});
  const auto plan = RealTransform<V>::of(args.n_fft);
  args.template for_each_run<V>(call, 3, [&] {
    return [&, held = Scratch<V>(args.held()), comparison = Comparison<V>(args, *plan)](
               Index row, Index first, Index valid, Index last) mutable {
      for (Index frame = first; frame < valid; frame += kWidth) {
        const Index count = std::min(kWidth, valid - frame);
        comparison.hold(row, frame, count, held.data());
        comparison.store_sums(count, sums[row] + frame);
      }
      for (int i = 0; i < 3; ++i)
        std::fill_n(sums[row] + i * args.frames + valid, last - valid, T(0));
    };
  });
}

template <class T>
void forward(Call& call) {
  const Pair<T> args(call, Batch(call, 2), call.results[0]);
  args.n_fft <= kLongestAcrossLanes ? compare<Vector<T>>(call, args)
                                    : compare<Simd<T, 1>>(call, args);
}

template <class V, class T>
void pull_back(Call& call, const Pair<T>& args) {
  const auto cotangent = args.batch.template operand<T>(call.operands.size() - 1, {3, args.frames});
  const auto plan = RealTransform<V>::of(args.n_fft);
  const auto make_source = [&] {
    return [&, held = Scratch<V>(args.held()), comparison = Comparison<V>(args, *plan)](
               Index row, Index first, Index count) mutable {
      const T* of_sums = cotangent[row] + first;
      comparison.hold(row, first, count, held.data());
      return comparison.pull_back(row, held.data(), V::load(of_sums, count),
                                  V::load(of_sums + 2 * args.frames, count));
    };
  };
  overlap_add<V, T>(call, args.batch, args.framing, args.lengths, args.counts,
                    4 * transform_cycles(args.n_fft), make_source);
}

template <class T>
void adjoint(Call& call) {
  const Pair<T> args(call, Batch(call, 1), call.operands.at(call.operands.size() - 1));
  require(call.results[0].extent(0) == args.samples, "the result must be as long as x");
  args.n_fft <= kLongestAcrossLanes ? pull_back<Vector<T>>(call, args)
                                    : pull_back<Simd<T, 1>>(call, args);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(distance, forward)
JAXDSP_DEFINE_KERNEL(distance_adjoint, adjoint)

}  // namespace jaxdsp
