// stft_adjoint: pulls a cotangent back through `stft` to the signal, recomputing each vector of
// frames instead of reading a stored spectrum.
//
// Operands and options: those in cpu.h, and last the cotangent (outputs, frames).
// Result: the cotangent of x (samples).
#include "ops/stft/cpu.h"
#include "ops/stft/overlap_add.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class V>
class Source {
  using T = typename V::Scalar;

 public:
  Source(const Call& call, const Analysis<T>& analysis, const RealTransform<V>& plan)
      : args_(analysis),
        plan_(plan),
        lanes_(args_),
        scratch_(plan.scratch_size()),
        spectrum_(2 * args_.bins),
        weights_(args_.bins),
        frames_(args_.framing.size) {
    const int last = call.operands.size() - 1;
    if (args_.power == 0) {
      complex_ = args_.batch.template operand<std::complex<T>>(last, {args_.outputs, args_.frames});
    } else {
      real_ = args_.batch.template operand<T>(last, {args_.outputs, args_.frames});
    }
  }

  const V* operator()(Index row, Index first, Index count) {
    // The samples' cotangent is Re sum_k G[k] exp(2 pi i k n / n_fft). This finds G / 2.
    V* spectrum = spectrum_.data();
    if (complex_) {
      load_spectra((*complex_)[row] + first, args_.frames, args_.bins, count, spectrum);
      for (Index i = 0; i < 2 * args_.bins; ++i) spectrum[i] *= T(i % 2 ? -0.5 : 0.5);
    } else {
      through_power(row, first, count);
    }
    const Index size = args_.framing.size;
    V* frames = frames_.data();
    args_.pull_back_to_samples(plan_, row, spectrum, scratch_.data(), frames);
    if (args_.preemphasis != 0) {
      frames[0] *= 1 - args_.preemphasis;
      for (Index i = 0; i + 1 < size; ++i) frames[i] -= args_.preemphasis * frames[i + 1];
    }
    if (args_.energy) {
      const V weight = T(2) * cotangent((*real_)[row] + first, args_.features, count);
      for (Index i = 0; i < size; ++i) frames[i] += weight * lanes_.plain()[i];
    }
    if (args_.remove_mean) {
      const V mean = mean_of(frames, size);
      for (Index i = 0; i < size; ++i) frames[i] -= mean;
    }
    return frames;
  }

 private:
  JAXDSP_INLINE V cotangent(const T* first, Index output, Index count) const {
    prefetch(first, output * args_.frames + 64 / sizeof(T) + V::size());
    return V::load(first + output * args_.frames, count);
  }

  // G / 2 = g (power / 2) (|X|^2 + epsilon)^(power / 2 - 1) X, taken as zero where X is zero.
  void through_power(Index row, Index first, Index count) {
    const T* g = (*real_)[row] + first;
    V *weights = weights_.data(), *spectrum = spectrum_.data();
    if (args_.bands) {
      std::fill_n(weights, args_.bins, V(0));
      const auto* bands = (*args_.bands)[row];
      for (Index m = 0; m < args_.features; ++m) bands[m].spread(cotangent(g, m, count), weights);
    } else {
      for (Index k = 0; k < args_.bins; ++k) weights[k] = cotangent(g, k, count);
    }
    V* samples = lanes_.load(args_.x, row, first, count);
    const auto transform = [&](auto slope) {
      plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
        const V factor = slope(re, im);
        spectrum[2 * k] = weights[k] * (factor * re);
        spectrum[2 * k + 1] = weights[k] * (factor * im);
      });
    };
    const T power = args_.power;
    const V root = std::sqrt(args_.epsilon);
    if (power == 2) {
      transform([](const V&, const V&) { return V(1); });
    } else if (power == 1) {
      transform([=](const V& re, const V& im) {
        const V size = magnitude(re, im, root);
        return (T(0.5) / size).where_nonzero(size);
      });
    } else {
      transform([=](const V& re, const V& im) {
        const V size = magnitude(re, im, root);
        return size.map([=](T v) { return power / 2 * std::pow(v, power - 2); })
            .where_nonzero(size);
      });
    }
  }

  const Analysis<T>& args_;
  const RealTransform<V>& plan_;
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, spectrum_, weights_, frames_;
  std::optional<Rows<const T>> real_;
  std::optional<Rows<const std::complex<T>>> complex_;
};

template <class V, class T>
void pull_back(Call& call, const Analysis<T>& args) {
  const auto plan = RealTransform<V>::of(args.n_fft);
  overlap_add<V, T>(call, args.batch, args.framing, args.lengths, args.counts,
                    2 * transform_cycles(args.n_fft), [&] { return Source<V>(call, args, *plan); });
}

template <class T>
void run(Call& call) {
  const Analysis<T> args(call, Batch(call, 1), call.operands.at(call.operands.size() - 1));
  require(call.results[0].extent(0) == args.samples, "the result must be as long as x");
  args.n_fft <= kLongestAcrossLanes ? pull_back<Vector<T>>(call, args)
                                    : pull_back<Simd<T, 1>>(call, args);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(stft_adjoint, run)

}  // namespace jaxdsp
