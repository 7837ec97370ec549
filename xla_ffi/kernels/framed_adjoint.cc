// framed_adjoint: pulls a cotangent back through `framed` to the signal, recomputing each vector of
// frames instead of reading a stored spectrum.
//
// Operands and options: those in analysis.h, and last the cotangent (outputs, frames).
// Result: the cotangent of x (samples).
#include "analysis.h"
#include "kernels.h"
#include "overlap_add.h"

namespace jaxdsp {
namespace {

template <class V>
class Source {
  using T = typename V::Scalar;

 public:
  Source(const Call& call, const Analysis<T>& analysis, const RealTransform<V>& plan)
      : p_(analysis),
        plan_(plan),
        lanes_(p_),
        scratch_(plan.scratch_size()),
        spectrum_(2 * p_.bins),
        weights_(p_.bins),
        frames_(p_.framing.size) {
    const int last = call.operands.size() - 1;
    if (p_.power == 0) {
      complex_ = p_.batch.template operand<std::complex<T>>(last, {p_.outputs, p_.frames});
    } else {
      real_ = p_.batch.template operand<T>(last, {p_.outputs, p_.frames});
    }
  }

  const V* operator()(Index row, Index first, Index count) {
    // The samples' cotangent is Re sum_k G[k] exp(2 pi i k n / n_fft). The inverse transform counts
    // inner bins twice, so it is given G / 2, with the outer bins doubled again.
    V* spectrum = spectrum_.data();
    if (complex_) {
      load_spectra((*complex_)[row] + first, p_.frames, p_.bins, count, spectrum);
      for (Index i = 0; i < 2 * p_.bins; ++i) spectrum[i] *= T(i % 2 ? -0.5 : 0.5);
    } else {
      through_power(row, first, count);
    }
    spectrum[0] *= T(2);
    if (p_.n_fft % 2 == 0) spectrum[p_.n_fft] *= T(2);

    const Values<V> samples = plan_.backward(spectrum, scratch_.data());
    const T* window = p_.window[row];
    const Index size = p_.framing.size;
    V* frames = frames_.data();
    for (Index i = 0; i < size; ++i) frames[i] = window[i] * samples[i];
    if (p_.preemphasis != 0) {
      frames[0] *= 1 - p_.preemphasis;
      for (Index i = 0; i + 1 < size; ++i) frames[i] -= p_.preemphasis * frames[i + 1];
    }
    if (p_.energy) {
      const V weight = T(2) * cotangent((*real_)[row] + first, p_.features, count);
      for (Index i = 0; i < size; ++i) frames[i] += weight * lanes_.plain()[i];
    }
    if (p_.remove_mean) {
      const V mean = mean_of(frames, size);
      for (Index i = 0; i < size; ++i) frames[i] -= mean;
    }
    return frames;
  }

 private:
  JAXDSP_INLINE V cotangent(const T* first, Index output, Index count) const {
    prefetch(first, output * p_.frames + 64 / sizeof(T) + V::size());
    return V::load(first + output * p_.frames, count);
  }

  // G / 2 = g (power / 2) (|X|^2 + epsilon)^(power / 2 - 1) X, taken as zero where X is zero.
  void through_power(Index row, Index first, Index count) {
    const T* g = (*real_)[row] + first;
    V *weights = weights_.data(), *spectrum = spectrum_.data();
    if (p_.bands) {
      std::fill_n(weights, p_.bins, V(0));
      const auto* bands = (*p_.bands)[row];
      for (Index m = 0; m < p_.features; ++m) bands[m].spread(cotangent(g, m, count), weights);
    } else {
      for (Index k = 0; k < p_.bins; ++k) weights[k] = cotangent(g, k, count);
    }
    V* samples = lanes_.load(p_.x, row, first, count);
    const auto transform = [&](auto slope) {
      plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
        const V factor = slope(re, im);
        spectrum[2 * k] = weights[k] * (factor * re);
        spectrum[2 * k + 1] = weights[k] * (factor * im);
      });
    };
    const T power = p_.power;
    const V root = std::sqrt(p_.epsilon);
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

  const Analysis<T>& p_;
  const RealTransform<V>& plan_;
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, spectrum_, weights_, frames_;
  std::optional<Rows<const T>> real_;
  std::optional<Rows<const std::complex<T>>> complex_;
};

template <class V, class T>
void pull_back(Call& call, const Analysis<T>& p) {
  const auto plan = RealTransform<V>::of(p.n_fft);
  overlap_add<V, T>(call, p.batch, p.framing, p.lengths, p.counts, 2 * transform_cycles(p.n_fft),
                    [&] { return Source<V>(call, p, *plan); });
}

template <class T>
void run(Call& call) {
  const Analysis<T> p(call, Batch(call, 1), call.operands.at(call.operands.size() - 1));
  require(call.results[0].extent(0) == p.samples, "the result must be as long as x");
  if (p.n_fft <= kLongestAcrossLanes) {
    pull_back<Vector<T>>(call, p);
  } else {
    pull_back<Simd<T, 1>>(call, p);
  }
}

}  // namespace

JAXDSP_DEFINE_KERNEL(framed_adjoint, run)

}  // namespace jaxdsp
