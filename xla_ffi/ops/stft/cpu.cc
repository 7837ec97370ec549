// stft: the whole transform that cpu.h describes, in one pass. Lanes run across frames, so
// results are stored straight into (bins, frames) and nothing larger than one vector of frames
// exists in between.
//
// Result: (outputs, frames), complex if power is 0. Frames from a row's count on are zero, and cost
// no transform. An operand after the filters holds the floors of `logarithm`, which is then applied
// too, with its options.
#include "ops/stft/cpu.h"
#include "ops/stft/logarithms.h"
#include "runtime/call.h"

namespace jaxdsp {
namespace {

template <class V>
class Worker {
  using T = typename V::Scalar;
  static constexpr int kWidth = V::size();

 public:
  Worker(const Analysis<T>& analysis, const RealTransform<V>& plan, T* results,
         Logarithms<T>* logarithms)
      : args_(analysis),
        plan_(plan),
        results_(results),
        logarithms_(logarithms),
        lanes_(args_),
        scratch_(plan.scratch_size()),
        power_(args_.bins) {}

  void operator()(Index row, Index first, Index valid, Index last) {
    const Index parts = args_.power == 0 ? 2 : 1, stride = parts * args_.frames;
    T* out = results_ + row * args_.outputs * stride;
    if (logarithms_) level_ = logarithms_->levels(row), extremes_ = {};
    for (Index frame = first; frame < valid; frame += kWidth) {
      const Index count = std::min<Index>(kWidth, valid - frame);
      V* samples = lanes_.load(args_.x, row, frame, count);
      if (args_.power == 0) {
        store_complex(samples, out + 2 * frame, stride, count);
      } else {
        store_power(samples, row, out + frame, stride, count);
      }
    }
    if (logarithms_ && valid > first) logarithms_->report(row, first, valid, extremes_);
    if (valid == last) return;
    for (Index k = 0; k < args_.outputs; ++k) {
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
    const Index bins = args_.bins, features = args_.features;
    if (args_.power == 2) {
      const V epsilon = args_.epsilon;
      plan_.forward(samples, scratch_.data(), [=](Index k, const V& re, const V& im) {
        power[k] = re * re + (im * im + epsilon);
      });
    } else {
      const V root = std::sqrt(args_.epsilon);
      plan_.forward(samples, scratch_.data(),
                    [=](Index k, const V& re, const V& im) { power[k] = magnitude(re, im, root); });
    }
    if (args_.power != 1 && args_.power != 2) {
      const auto raise = [exponent = args_.power](T v) { return std::pow(v, exponent); };
      for (Index k = 0; k < bins; ++k) power[k] = power[k].map(raise);
    }
    if (args_.bands) {
      const auto* bands = (*args_.bands)[row];
      if (logarithms_) return store_logarithms(bands, out, stride, count);
      for (Index m = 0; m < features; ++m) put(bands[m].apply(power), out + m * stride, count);
    } else {
      for (Index k = 0; k < bins; ++k) put(power[k], out + k * stride, count);
    }
    if (args_.energy) {
      const V* plain = lanes_.plain();
      const V energy = sum_of<V>(args_.framing.size, [=](Index i) { return plain[i] * plain[i]; });
      put(energy, out + features * stride, count);
    }
  }

  void store_logarithms(const typename Bands<T>::Band* bands, T* out, Index stride, Index count) {
    const Levels<T> level = *level_;
    const V* power = power_.data();
    Extremes<V> found = count == kWidth ? extremes_ : Extremes<V>();
    for (Index m = 0, end = args_.features; m < end; ++m) {
      const V sum = bands[m].apply(power);
      found.include(sum);
      put(level(sum), out + m * stride, count);
    }
    count == kWidth ? void(extremes_ = found) : extremes_.include(found, count);
  }

  const Analysis<T>& args_;
  const RealTransform<V>& plan_;
  T* results_;
  Logarithms<T>* logarithms_;
  std::optional<Levels<T>> level_;
  Extremes<V> extremes_;  // Of the run so far.
  FrameLanes<V> lanes_;
  Scratch<V> scratch_, power_;
};

template <class V, class T>
void transform_frames(Call& call, const Analysis<T>& args) {
  const auto plan = RealTransform<V>::of(args.n_fft);
  T* results = static_cast<T*>(call.results[0].data);
  constexpr int kFloors = 5;
  std::optional<Logarithms<T>> logarithms;
  if (call.operands.size() > kFloors) logarithms.emplace(call, args, kFloors);
  args.template for_each_run<V>(call, 1, [&] {
    return Worker<V>(args, *plan, results, logarithms ? &*logarithms : nullptr);
  });
  if (logarithms) logarithms->raise_to_floors(results);
}

template <class T>
void run(Call& call) {
  const Batch batch(call, 2);
  const Analysis<T> args(call, batch, call.results[0]);
  if (args.power == 0) {
    batch.result<std::complex<T>>(0, {args.outputs, args.frames});
  } else {
    batch.result<T>(0, {args.outputs, args.frames});
  }
  args.n_fft <= kLongestAcrossLanes ? transform_frames<Vector<T>>(call, args)
                                    : transform_frames<Simd<T, 1>>(call, args);
}

}  // namespace

JAXDSP_DEFINE_KERNEL(stft, run)

}  // namespace jaxdsp
