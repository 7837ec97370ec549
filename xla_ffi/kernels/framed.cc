// framed: the whole transform that analysis.h describes, in one pass. Lanes run across frames, so
// results are stored straight into (bins, frames) and nothing larger than one vector of frames
// exists in between.
//
// Result: (outputs, frames), complex if power is 0. Frames from a row's count on are zero, and cost
// no transform.
#include "analysis.h"
#include "kernels.h"

namespace jaxdsp {
namespace {

template <class V>
class Worker {
  using T = typename V::Scalar;
  static constexpr int kWidth = V::size();

 public:
  Worker(const Analysis<T>& analysis, const RealTransform<V>& plan)
      : p_(analysis), plan_(plan), lanes_(p_), scratch_(plan.scratch_size()), power_(p_.bins) {}

  // Computes frames [first, last) of a row.
  void run(Index row, Index first, Index last, T* results) {
    const Index parts = p_.power == 0 ? 2 : 1, stride = parts * p_.frames;
    const Index valid = std::clamp(p_.counts[row], first, last);
    T* out = results + row * p_.outputs * stride;
    for (Index frame = first; frame < valid; frame += kWidth) {
      const Index count = std::min<Index>(kWidth, valid - frame);
      V* samples = lanes_.load(p_.x, row, frame, count);
      if (p_.power == 0) {
        store_complex(samples, out + 2 * frame, stride, count);
      } else {
        store_power(samples, row, out + frame, stride, count);
      }
    }
    if (valid == last) return;
    for (Index k = 0; k < p_.outputs; ++k) {
      std::fill(out + k * stride + parts * valid, out + k * stride + parts * last, T(0));
    }
  }

 private:
  JAXDSP_INLINE static void put(const V& value, T* out, Index count) {
    prefetch(out, 64 / sizeof(T) + kWidth);
    value.store(out, count);
  }

  void store_complex(V* samples, T* out, Index stride, Index count) {
    plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
      const auto [low, high] = zip(re, im);
      put(low, out + k * stride, 2 * count);
      if (2 * count > kWidth) high.store(out + k * stride + kWidth, 2 * count - kWidth);
    });
  }

  void store_power(V* samples, Index row, T* out, Index stride, Index count) {
    V* power = power_.data();
    const Index bins = p_.bins, features = p_.features;
    if (p_.power == 2) {
      const V epsilon = p_.epsilon;
      plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
        power[k] = re * re + (im * im + epsilon);
      });
    } else {
      const V root = std::sqrt(p_.epsilon);
      plan_.forward(samples, scratch_.data(),
                    [=](Index k, const V& re, const V& im) { power[k] = magnitude(re, im, root); });
    }
    if (p_.power != 1 && p_.power != 2) {
      const auto raise = [exponent = p_.power](T v) { return std::pow(v, exponent); };
      for (Index k = 0; k < bins; ++k) power[k] = power[k].map(raise);
    }
    if (p_.bands) {
      const auto* bands = (*p_.bands)[row];
      for (Index m = 0; m < features; ++m) put(bands[m].apply(power), out + m * stride, count);
    } else {
      for (Index k = 0; k < bins; ++k) put(power[k], out + k * stride, count);
    }
    if (p_.energy) {
      const V* plain = lanes_.plain();
      const V energy = sum_of<V>(p_.framing.size, [=](Index i) { return plain[i] * plain[i]; });
      put(energy, out + features * stride, count);
    }
  }

  const Analysis<T>& p_;
  const RealTransform<V>& plan_;
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, power_;
};

template <class V, class T>
void transform_frames(Call& call, const Analysis<T>& p) {
  const auto plan = RealTransform<V>::of(p.n_fft);
  const Index vectors = p.batch.rows() * ceil_div(p.frames, V::size());
  // Long runs keep threads off each other's cache lines; short ones balance a small call.
  const Index run = V::size() * std::clamp<Index>(vectors / 32, 1, 64);
  const Index runs = ceil_div(p.frames, run);
  share(call, p.batch.rows() * runs, vectors * transform_cycles(p.n_fft), [&](Tasks& tasks) {
    Worker<V> worker(p, *plan);
    for (Index task; tasks.take(task);) {
      const Index first = task % runs * run, last = std::min(first + run, p.frames);
      worker.run(task / runs, first, last, static_cast<T*>(call.results[0].data));
    }
  });
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Analysis<T> p(call, batch, call.results[0]);
  if (p.power == 0) {
    batch.result<std::complex<T>>(0, {p.outputs, p.frames});
  } else {
    batch.result<T>(0, {p.outputs, p.frames});
  }
  if (p.n_fft <= kLongestAcrossLanes) {
    transform_frames<Vector<T>>(call, p);
  } else {
    transform_frames<Simd<T, 1>>(call, p);
  }
}

}  // namespace

JAXDSP_DEFINE_KERNEL(framed, run)

}  // namespace jaxdsp
