// distance: compares the magnitude spectrograms of two signals, and stores neither. With a and b as
// the bins or bands of x and y, raised to `least`, each frame gives the sums of (a - b)², b² and
// |log(a / b)|.
//
// Operands: x, lengths, counts and window as in analysis.h; y (samples); least (); any filters.
// Options: those in analysis.h, with a power of 1. Result: (3, frames), zero from a row's count on.
//
// distance_adjoint takes that result's cotangent as well, and gives the cotangent of x.
#include "analysis.h"
#include "elementary.h"
#include "kernels.h"
#include "overlap_add.h"

namespace jaxdsp {
namespace {

constexpr int kFilters = 6;

template <class T>
struct Pair : Analysis<T> {
  Rows<const T> y, least;

  Pair(const Call& call, const Batch& rows, const Array& sums)
      : Analysis<T>(call, rows, sums, kFilters),
        y(rows.operand<T>(4, {this->samples})),
        least(rows.operand<T>(5, {})) {
    require(this->power == 1 && this->epsilon == 0 && !this->conditioned(),
            "a distance is between plain magnitudes");
  }
};

template <class V>
class Comparison {
  using T = typename V::Scalar;

 public:
  Comparison(const Pair<T>& pair, const RealTransform<V>& plan)
      : p_(pair),
        plan_(plan),
        lanes_(p_),
        scratch_(plan.scratch_size()),
        spectrum_(2 * p_.bins),
        sizes_(p_.bins),
        wanted_(p_.features),
        weights_(p_.bins),
        frames_(p_.framing.size) {}

  void sums(Index row, Index first, Index count, T* out) {
    const V least = *p_.least[row];
    load_wanted(row, first, count);
    magnitudes(p_.x, row, first, count, sizes_.data());
    V error = 0, energy = 0, distance = 0;
    for_each_feature(row, [&](Index m, const V& ours) {
      const V a = raised(ours, least), b = raised(wanted_[m], least);
      error += (a - b) * (a - b), energy += b * b;
      distance += log_distance(a / b);
    });
    error.store(out, count), energy.store(out + p_.frames, count);
    distance.store(out + 2 * p_.frames, count);
  }

  // The cotangents of the frames' samples, from those of their sums.
  const V* pull_back(Index row, Index first, Index count, const T* cotangent) {
    const V least = *p_.least[row];
    const V of_error = T(2) * V::load(cotangent, count);
    const V of_distance = V::load(cotangent + 2 * p_.frames, count);
    load_wanted(row, first, count);
    V *spectrum = spectrum_.data(), *sizes = sizes_.data(), *weights = weights_.data();
    // The cotangent of a feature, times the feature.
    const auto slope = [=, wanted = wanted_.data()](Index m, const V& a) JAXDSP_INLINE_LAMBDA {
      const V gap = a - raised(wanted[m], least);
      const auto sign = gap.raw > 0 ? of_distance.raw : gap.raw < 0 ? -of_distance.raw : gap.raw;
      return of_error * gap * a + V::wrap(sign);
    };
    // As in framed_adjoint, the inverse transform is given half of each inner bin's cotangent.
    V* samples = lanes_.load(p_.x, row, first, count);
    if (p_.bands) {
      transform(samples, row, [=](Index k, const V& re, const V& im, const V& size) {
        spectrum[2 * k] = re, spectrum[2 * k + 1] = im, sizes[k] = size;
      });
      std::fill_n(weights, p_.bins, V(0));
      for_each_feature(row, [&, bands = (*p_.bands)[row]](Index m, const V& a) {
        bands[m].spread(unless_below(a, least, slope(m, a) / a), weights);
      });
      for (Index k = 0; k < p_.bins; ++k) {
        const V factor = (T(0.5) / sizes[k]).where_nonzero(sizes[k]);
        for (const Index i : {2 * k, 2 * k + 1}) spectrum[i] = weights[k] * (factor * spectrum[i]);
      }
    } else {
      transform(samples, row,
                [=](Index k, const V& re, const V& im, const V& a) JAXDSP_INLINE_LAMBDA {
                  const V inverse = T(1) / raised(a, least);
                  const V weight = unless_below(a, least, T(0.5) * slope(k, a) * inverse);
                  spectrum[2 * k] = weight * (inverse * re),
                               spectrum[2 * k + 1] = weight * (inverse * im);
                });
    }
    spectrum[0] *= T(2);
    if (p_.n_fft % 2 == 0) spectrum[p_.n_fft] *= T(2);
    const Values<V> values = plan_.backward(spectrum, scratch_.data());
    const T* window = p_.window[row];
    V* frames = frames_.data();
    for (Index i = 0, size = p_.framing.size; i < size; ++i) frames[i] = window[i] * values[i];
    return frames;
  }

 private:
  JAXDSP_INLINE static V log_distance(const V& ratio) {
    if constexpr (V::size() == 1) {
      return std::abs(std::log(ratio.raw));
    } else {
      return Elementary<T>::abs(Elementary<T>::log(ratio));
    }
  }

  // Both keep a NaN.
  JAXDSP_INLINE static V raised(const V& a, const V& least) {
    return V::wrap(a.raw < least.raw ? least.raw : a.raw);
  }
  JAXDSP_INLINE static V unless_below(const V& a, const V& least, const V& value) {
    return V::wrap(a.raw < least.raw ? V(0).raw : value.raw);
  }

  // Calls put(k, real, imaginary, magnitude). A bin's square is in range if it matters: a smaller
  // one is below the floor, and a larger one overflows the sums too. That is not so for bands.
  template <class Put>
  JAXDSP_INLINE void transform(V* samples, Index row, Put put) {
    if (p_.bands || *p_.least[row] < T(1e-15)) {
      return plan_.forward(samples, scratch_.data(),
                           [=](Index k, const V& re, const V& im)
                               JAXDSP_INLINE_LAMBDA { put(k, re, im, magnitude(re, im, V(0))); });
    }
    plan_.forward(samples, scratch_.data(),
                  [=](Index k, const V& re, const V& im) JAXDSP_INLINE_LAMBDA {
                    put(k, re, im, (re * re + im * im).map([](T v) { return std::sqrt(v); }));
                  });
  }

  void magnitudes(const Rows<const T>& signal, Index row, Index first, Index count, V* sizes) {
    transform(lanes_.load(signal, row, first, count), row,
              [=](Index k, const V&, const V&, const V& size) { sizes[k] = size; });
  }

  template <class Use>
  JAXDSP_INLINE void for_each_feature(Index row, Use use) {
    const auto* bands = p_.bands ? (*p_.bands)[row] : nullptr;
    const V* sizes = sizes_.data();
    for (Index m = 0, end = p_.features; m < end; ++m)
      use(m, bands ? bands[m].apply(sizes) : sizes[m]);
  }

  void load_wanted(Index row, Index first, Index count) {
    magnitudes(p_.y, row, first, count, (p_.bands ? sizes_ : wanted_).data());
    if (p_.bands) for_each_feature(row, [&](Index m, const V& band) { wanted_[m] = band; });
  }

  const Pair<T>& p_;
  const RealTransform<V>& plan_;
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, spectrum_, sizes_, wanted_, weights_, frames_;
};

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
    for (Index task; tasks.take(task);) {
      const Index row = task / runs, first = task % runs * run,
                  last = std::min(first + run, p.frames);
      const Index valid = std::clamp(p.counts[row], first, last);
      for (Index frame = first; frame < valid; frame += kWidth) {
        comparison.sums(row, frame, std::min(kWidth, valid - frame), sums[row] + frame);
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
    return [&, comparison = Comparison<V>(p, *plan)](Index row, Index first, Index count) mutable {
      return comparison.pull_back(row, first, count, cotangent[row] + first);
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
