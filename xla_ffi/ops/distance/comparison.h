// What the kernels that compare two magnitude spectrograms share. With a and b as the bins or bands
// of x and y, floored at `least`, each frame has the sums of (a - b)², b² and |log(a / b)|.
//
// Operands: x, lengths, counts and window as in stft/cpu.h; y (samples); least (); any filters.
// Options: those in stft/cpu.h, with a power of 1.
#pragma once

#include "ops/stft/cpu.h"
#include "simd/elementary.h"

namespace jaxdsp {

template <class T>
struct Pair : Analysis<T> {
  Rows<const T> y, least;

  Pair(const Call& call, const Batch& rows, const Array& sums, int filters = 6)
      : Analysis<T>(call, rows, sums, filters),
        y(rows.operand<T>(4, {this->samples})),
        least(rows.operand<T>(5, {})) {
    require(this->power == 1 && this->epsilon == 0 && !this->edits_frames(),
            "a distance is between plain magnitudes");
  }

  // How many values stand for a frame: x's bins as (real, imaginary), and then each a - b.
  Index held() const { return 2 * this->bins + this->features; }
};

// Works on a vector of frames, which the caller holds.
template <class V>
class Comparison {
  using T = typename V::Scalar;

 public:
  Comparison(const Pair<T>& pair, const RealTransform<V>& plan)
      : args_(pair),
        plan_(plan),
        lanes_(args_),
        scratch_(plan.scratch_size()),
        spectrum_(2 * args_.bins),
        sizes_(args_.bins),
        weights_(args_.bins),
        ours_(args_.features),
        wanted_(args_.features),
        frames_(args_.framing.size) {}

  void hold(Index row, Index first, Index count, V* held) {
    V *ours = ours_.data(), *wanted = wanted_.data(), *gaps = held + 2 * args_.bins;
    analyse(args_.y, row, first, count, held, wanted);
    analyse(args_.x, row, first, count, held, ours);
    for (Index m = 0, end = args_.features; m < end; ++m) gaps[m] = ours[m] - wanted[m];
  }

  // Writes the sums of the `count` frames that were last held, to three rows of `out`.
  void store_sums(Index count, T* out) const {
    Sums found = sums<4>();
    if (!std::isfinite(found.distance.sum())) found = sums<1>();
    found.error.store(out, count), found.energy.store(out + args_.frames, count);
    found.distance.store(out + 2 * args_.frames, count);
  }

  // The cotangents of the frames' samples, from those of their first and last sums.
  const V* pull_back(Index row, const V* held, V of_error, V of_distance) {
    const V least = *args_.least[row];
    V *spectrum = spectrum_.data(), *weights = weights_.data();
    // Half the cotangent of a feature: as in stft_adjoint, that is what an inner bin is given.
    const auto slope = [=, gaps = held + 2 * args_.bins, half = T(0.5) * of_distance](
                           Index m, const V& a, const V& inverse) JAXDSP_INLINE_LAMBDA {
      const V gap = gaps[m];
      const V sign = V::wrap(gap.raw > 0 ? half.raw : gap.raw < 0 ? -half.raw : gap.raw);
      return V::wrap(a.raw < least.raw ? V(0).raw : (of_error * gap + sign * inverse).raw);
    };
    const auto put = [=](Index k, const V& weight, const V& inverse) JAXDSP_INLINE_LAMBDA {
      spectrum[2 * k] = weight * (inverse * held[2 * k]);
      spectrum[2 * k + 1] = weight * (inverse * held[2 * k + 1]);
    };
    if (args_.bands) {
      std::fill_n(weights, args_.bins, V(0));
      for_each_feature(row, held, [&, bands = (*args_.bands)[row]](Index m, const V& a) {
        bands[m].spread(slope(m, a, T(1) / a), weights);
      });
      for (Index k = 0; k < args_.bins; ++k) {
        put(k, weights[k], (T(1) / sizes_[k]).where_nonzero(sizes_[k]));
      }
    } else {
      for_each_feature(row, held, [=](Index k, const V& a) JAXDSP_INLINE_LAMBDA {
        const V inverse = T(1) / apply_floor(a, least);
        put(k, slope(k, a, inverse), inverse);
      });
    }
    args_.pull_back_to_samples(plan_, row, spectrum, scratch_.data(), frames_.data());
    return frames_.data();
  }

 private:
  struct Sums {
    V error, energy, distance;
  };

  // Gives the bins, and the floored features. It is never inlined, so that a compiler cannot round
  // the two signals differently: equal signals must have a distance of exactly zero.
  [[gnu::noinline]] void analyse(const Rows<const T>& signal, Index row, Index first, Index count,
                                 V* bins, V* features) {
    const V least = *args_.least[row];
    V* samples = lanes_.load(signal, row, first, count);
    if (args_.bands || needs_scaling(row)) {
      plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
        bins[2 * k] = re, bins[2 * k + 1] = im;
      });
      for_each_feature(row, bins,
                       [=](Index m, const V& a) { features[m] = apply_floor(a, least); });
    } else {
      plan_.forward(samples, scratch_.data(),
                    [=](Index k, const V& re, const V& im) JAXDSP_INLINE_LAMBDA {
                      bins[2 * k] = re, bins[2 * k + 1] = im,
                               features[k] = apply_floor(size<false>(re, im), least);
                    });
    }
  }

  // A group of ratios is multiplied to share a logarithm, which may overflow.
  template <int Group>
  Sums sums() const {
    V error = 0, energy = 0, distance = 0, product = 1;
    for (Index m = 0, end = args_.features; m < end; ++m) {
      const V a = ours_[m], b = wanted_[m];
      error += (a - b) * (a - b), energy += b * b;
      product *= apply_floor(a, b) / V::wrap(a.raw < b.raw ? a.raw : b.raw);
      if (m % Group == Group - 1) distance += log(product), product = 1;
    }
    return {error, energy, distance + log(product)};
  }

  JAXDSP_INLINE static V log(const V& ratio) {
    if constexpr (V::size() == 1) {
      return std::log(ratio.raw);
    } else {
      return Elementary<T>::log_of_positive(ratio);
    }
  }

  // The larger of `a` and the floor, or NaN if `a` is.
  JAXDSP_INLINE static V apply_floor(const V& a, const V& least) {
    return V::wrap(a.raw < least.raw ? least.raw : a.raw);
  }

  // A bin's square is in range if it matters: a smaller one is below the floor, and a larger one
  // overflows the sums too. That is not so for bands.
  bool needs_scaling(Index row) const { return *args_.least[row] < T(1e-15); }

  template <bool Scaled>
  JAXDSP_INLINE static V size(const V& re, const V& im) {
    return Scaled ? magnitude(re, im, V(0)) : (re * re + im * im).sqrt();
  }

  // Calls use(m, a), before the floor is applied to a.
  template <class Use>
  JAXDSP_INLINE void for_each_feature(Index row, const V* held, Use use) {
    const Index bins = args_.bins;
    if (args_.bands) {
      V* sizes = sizes_.data();
      for (Index k = 0; k < bins; ++k) sizes[k] = size<true>(held[2 * k], held[2 * k + 1]);
      const auto* bands = (*args_.bands)[row];
      for (Index m = 0, end = args_.features; m < end; ++m) use(m, bands[m].apply(sizes));
    } else if (needs_scaling(row)) {
      for (Index k = 0; k < bins; ++k) use(k, size<true>(held[2 * k], held[2 * k + 1]));
    } else {
      for (Index k = 0; k < bins; ++k) use(k, size<false>(held[2 * k], held[2 * k + 1]));
    }
  }

  const Pair<T>& args_;
  const RealTransform<V>& plan_;
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, spectrum_, sizes_, weights_, ours_, wanted_, frames_;
};

}  // namespace jaxdsp
