// covariance: R[f, a, b] = sum_t w[f, t] X[a, f, t] conj(X[b, f, t]), summed in double precision.
//
// Operands: X (mics, bins, frames), w (bins, frames). Result: R (bins, mics, mics).
#include "ops/covariance/moments.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class T>
void run(Call& call) {
  const Batch batch(call, 3);
  const Index bins = call.results[0].extent(2), mics = call.results[0].extent(0);
  const Index frames = call.operands.at(0).extent(0), groups = ceil_div(bins, Bins::size());
  const auto X = batch.operand<std::complex<T>>(0, {mics, bins, frames});
  const auto w = batch.operand<T>(1, {bins, frames});
  const auto R = batch.result<std::complex<T>>(0, {bins, mics, mics});

  const Index count = batch.rows() * groups;
  share(call, count, 2.0 * count * frames * mics * (mics + 8), [&](Tasks& tasks) {
    const Scratch<ComplexBins> spectra(mics * kCachedFrames), sums(mics * mics);
    const Scratch<Bins> weights(kCachedFrames);
    for (Index task; tasks.take(task);) {
      const Index row = task / groups, no_shift = 0;
      const BinGroup group(task % groups, bins);
      std::fill_n(sums.data(), mics * mics, ComplexBins{0.0, 0.0});
      for (Index first = 0; first < frames; first += kCachedFrames) {
        const Index run = std::min(kCachedFrames, frames - first);
        group.read(w[row] + first, frames, run, weights.data());
        for (Index b = 0; b < mics; ++b) {
          ComplexBins* second = &spectra[b * kCachedFrames];
          group.read(X[row] + b * bins * frames + first, frames, run, second);
          for (Index a = 0; a <= b; ++a) {
            add_moments<1>(&spectra[a * kCachedFrames], second, weights.data(), run, &no_shift, 1,
                           &sums[a * mics + b]);
          }
        }
      }
      for (Index a = 0; a < mics; ++a) {
        sums[a * mics + a].im = 0.0;
        for (Index b = 0; b < a; ++b) sums[a * mics + b] = sums[b * mics + a].conj();
      }
      group.write(sums.data(), mics * mics, R[row], mics * mics);
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(covariance, run)

}  // namespace jaxdsp
