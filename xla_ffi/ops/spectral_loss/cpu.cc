// spectral_loss_gradient: the sums of comparison.h, and the gradient of a loss that is made of
// them. With E, B and D as their means over a row's frames and features, that is w0 D + w1 sqrt(E /
// B).
//
// A row's spectra are held until its means are known. So it takes three transforms for each frame,
// where distance and its adjoint take five, and suits rows whose spectra fit the cache.
//
// Operands: weights (1 or 2) come after least. Results: gradient (samples), sums (3, frames).
#include <numeric>

#include "ops/distance/comparison.h"
#include "ops/stft/overlap_add.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class V, class T>
void differentiate(Call& call, const Pair<T>& args) {
  constexpr Index kWidth = V::size();
  const Batch& batch = args.batch;
  const Index terms = call.operands.at(6).extent(0), vectors = ceil_div(args.frames, kWidth);
  require(terms == 1 || terms == 2, "there are one or two weights");
  const auto weights = batch.operand<T>(6, {terms});
  const auto gradient = batch.result<T>(0, {args.samples}),
             sums = batch.result<T>(1, {3, args.frames});
  const auto plan = RealTransform<V>::of(args.n_fft);

  const double cycles = 5.0 * batch.rows() * vectors * transform_cycles(args.n_fft);
  share(call, batch.rows(), cycles, [&](Tasks& tasks) {
    Comparison<V> comparison(args, *plan);
    FrameAdder<V> adder(args.framing);
    const Scratch<V> memory(vectors * args.held());
    const auto held = [&](Index frame) { return &memory[frame / kWidth * args.held()]; };

    for (Index row; tasks.take(row);) {
      const Index count = args.counts[row], length = args.lengths[row];
      T* out = sums[row];
      std::fill_n(out, 3 * args.frames, T(0));
      for (Index frame = 0; frame < count; frame += kWidth) {
        const Index used = std::min(kWidth, count - frame);
        comparison.hold(row, frame, used, held(frame));
        comparison.store_sums(used, out + frame);
      }
      const double values = count * args.features, error = std::accumulate(out, out + count, 0.0);
      const double energy = std::accumulate(out + args.frames, out + args.frames + count, 0.0);
      const double scale = 2 * std::sqrt(error) * std::sqrt(energy == 0 ? values : energy);
      const T of_error = terms == 1 || error == 0 ? 0 : weights[row][1] / scale;

      // The sweep starts from the last frames, which are still in the cache.
      std::fill_n(gradient[row], args.samples, T(0));
      for (Index i = length > 0 ? ceil_div(count, kWidth) : 0; i-- > 0;) {
        const Index frame = i * kWidth, used = std::min(kWidth, count - frame);
        const V* samples =
            comparison.pull_back(row, held(frame), of_error, weights[row][0] / values);
        adder.add(samples, frame, used, gradient[row], length, 0, length);
      }
    }
  });
}

template <class T>
void run(Call& call) {
  const Pair<T> args(call, Batch(call, 1), call.results.at(1), 7);
  args.n_fft <= kLongestAcrossLanes ? differentiate<Vector<T>>(call, args)
                                    : differentiate<Simd<T, 1>>(call, args);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(spectral_loss_gradient, run)

}  // namespace jaxdsp
