// resample_spectral: overlap-save, with lanes across blocks. Block b is the in_size samples from
// b in_hop - left on. Its spectrum is multiplied by `gains` and is zero beyond them; the first
// out_hop samples of the inverse of length out_size are the outputs from b out_hop on.
//
// Operands: those in cpu.h, and gains (bins), complex. Options: in_size, in_hop, out_size,
// out_hop, left.
#include "fft/plans.h"
#include "ops/resample/cpu.h"
#include "runtime/call.h"
#include "simd/transpose.h"

namespace jaxdsp {
namespace {

template <class T>
void run(Call& call) {
  using V = Vector<T>;
  constexpr int kWidth = V::size();
  const Signals<T> signals(call);
  const Index n = call.integer("in_size", 1, kLongestAcrossLanes);
  const Index m = call.integer("out_size", 1, kLongestAcrossLanes);
  const Index in_hop = call.integer("in_hop", 1, n), out_hop = call.integer("out_hop", 1, m);
  const Index left = call.integer("left", 0), bins = call.operands.at(3).extent(0);
  require(bins <= std::min(n, m) / 2 + 1, "there are more gains than bins");
  const auto* gains = signals.batch.template table<std::complex<T>>(3, {bins});
  const auto analysis = RealTransform<V>::of(n), synthesis = RealTransform<V>::of(m);
  const Index longest = std::max(n, m),
              inner = std::max(analysis->scratch_size(), synthesis->scratch_size());

  signals.for_each_block(
      call, kWidth * out_hop, (kWidth - 1) * in_hop + n, longest + (m + 2) + inner,
      (transform_cycles(n) + transform_cycles(m)) / (kWidth * out_hop),
      [&](Index, Index first) { return first / out_hop * in_hop - left; },
      [&](const T* x, Index, Index, Index count, T* y, V* work) {
        V *spectrum = work + longest, *scratch = spectrum + m + 2;
        const T* in[kWidth];
        for (int lane = 0; lane < kWidth; ++lane) in[lane] = x + lane * in_hop;
        rows_to_lanes<V>(in, n, [=](Index i, const V& value) { work[i] = value; });
        analysis->forward(work, scratch, [=](Index k, const V& re, const V& im) {
          if (k >= bins) return;
          spectrum[2 * k] = re * gains[k].real() - im * gains[k].imag();
          spectrum[2 * k + 1] = re * gains[k].imag() + im * gains[k].real();
        });
        std::fill(spectrum + 2 * bins, spectrum + m + 2, V(0));
        const Values<V> samples = synthesis->backward(spectrum, scratch);

        // A last, partial vector goes through the input's memory.
        T* target = count == kWidth * out_hop ? y : reinterpret_cast<T*>(work);
        T* out[kWidth];
        for (int lane = 0; lane < kWidth; ++lane) out[lane] = target + lane * out_hop;
        lanes_to_rows<V>(out, out_hop, [=](Index i) { return samples[i]; });
        if (target != y) std::copy_n(target, count, y);
      });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(resample_spectral, run)

}  // namespace jaxdsp
