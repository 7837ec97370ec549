// synthesis: inverse-transforms each frame without normalising, windows it and overlap-adds.
//
// Operands: spectra (bins, frames), lengths (), counts (), window (n_fft).
// Result: y (samples), zero from a row's length on. Options: hop, left, mode.
#include "ops/stft/overlap_add.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class V, class T>
void synthesise(Call& call, const Framing& framing) {
  const Batch batch(call, 1);
  const Index n = framing.size, bins = n / 2 + 1, frames = call.operands[0].extent(0);
  const auto spectra = batch.operand<std::complex<T>>(0, {bins, frames});
  const auto windows = batch.operand<T>(3, {n});
  const auto plan = RealTransform<V>::of(n);

  const auto make_source = [&] {
    return [&, spectrum = Scratch<V>(2 * bins), work = Scratch<V>(n),
            scratch = Scratch<V>(plan->scratch_size())](Index row, Index first, Index count) {
      load_spectra(spectra[row] + first, frames, bins, count, spectrum.data());
      const Values<V> samples = plan->backward(spectrum.data(), scratch.data());
      const T* window = windows[row];
      for (Index i = 0; i < n; ++i) work[i] = window[i] * samples[i];
      return work.data();
    };
  };
  overlap_add<V, T>(call, batch, framing, batch.lengths(1, call.results[0].extent(0)),
                    batch.lengths(2, frames), transform_cycles(n), make_source);
}

template <class T>
void run(Call& call) {
  const Framing framing(call, call.operands.at(3).extent(0));
  if (framing.size <= kLongestAcrossLanes) {
    synthesise<Vector<T>, T>(call, framing);
  } else {
    synthesise<Simd<T, 1>, T>(call, framing);
  }
}

}  // namespace

JAXDSP_DEFINE_KERNEL(synthesis, run)

}  // namespace jaxdsp
