// framed: pads, frames, windows and transforms a signal, then optionally takes a power of the
// magnitudes and applies a filter bank. Lanes run across frames, so results are stored straight
// into (bins, frames) and nothing larger than one vector of frames exists in between.
//
// Operands: x (samples), lengths (), counts (), window (size), and optionally filters (bands,
// bins). Result: (bins or bands, frames), complex for the plain transform. Frames from a row's
// count on are zero and cost no transform. Options: hop, left, mode, power.
#include <optional>

#include "bands.h"
#include "framing.h"
#include "kernels.h"
#include "plans.h"
#include "transpose.h"

namespace jaxdsp {
namespace {

template <class T>
struct Problem {
  Batch batch;
  Framing framing;
  Index samples, bins, outputs, frames;
  bool complex;
  T power;
  Rows<const T> x, window;
  Lengths lengths, counts;
  std::optional<Bands<T>> bands;
  T* out;

  explicit Problem(const Call& call)
      : batch(call, 2),
        framing(call, call.operands.at(3).extent(0)),
        samples(call.operands[0].extent(0)),
        bins(framing.size / 2 + 1),
        outputs(call.results[0].extent(1)),
        frames(call.results[0].extent(0)),
        complex(call.results[0].type != type_of<T>()),
        power(call.real("power")),
        x(batch.operand<T>(0, {samples})),
        window(batch.operand<T>(3, {framing.size})),
        lengths(batch.lengths(1, samples)),
        counts(batch.lengths(2, frames)),
        out(static_cast<T*>(call.results[0].data)) {
    if (complex) {
      batch.result<std::complex<T>>(0, {bins, frames});
    } else if (call.operands.size() > 4) {
      bands.emplace(batch.operand<T>(4, {outputs, bins}), outputs, bins);
    } else {
      batch.result<T>(0, {bins, frames});
    }
  }
};

template <class V>
class Worker {
  using T = typename V::Scalar;
  static constexpr int kWidth = V::size();

 public:
  Worker(const Problem<T>& problem, const RealTransform<V>& plan)
      : p_(problem),
        plan_(plan),
        data_(p_.framing.size + plan.scratch_size() + p_.bins),
        edges_(kWidth * p_.framing.size) {}

  // Computes frames [first, last) of a row.
  void run(Index row, Index first, Index last) {
    const Index parts = p_.complex ? 2 : 1, stride = parts * p_.frames;
    const Index valid = std::clamp(p_.counts[row], first, last);
    T* out = p_.out + row * p_.outputs * stride;
    for (Index frame = first; frame < valid; frame += kWidth) {
      const Index count = std::min<Index>(kWidth, valid - frame);
      load(row, frame, count);
      if (p_.complex) {
        store_complex(out + 2 * frame, stride, count);
      } else {
        store_power(row, out + frame, stride, count);
      }
    }
    if (valid == last) return;
    for (Index k = 0; k < p_.outputs; ++k) {
      std::fill(out + k * stride + parts * valid, out + k * stride + parts * last, T(0));
    }
  }

 private:
  V* scratch() const { return data_.data() + p_.framing.size; }

  JAXDSP_INLINE static void put(const V& value, T* out, Index count) {
    prefetch(out, 64 / sizeof(T) + kWidth);
    value.store(out, count);
  }

  void load(Index row, Index first, Index count) {
    const T *signal = p_.x[row], *window = p_.window[row];
    const Index length = p_.lengths[row], size = p_.framing.size;
    const T* frames[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) {
      frames[lane] = lane < count
                         ? p_.framing.frame(signal, length, first + lane, &edges_[lane * size])
                         : frames[0];
    }
    V* data = data_.data();
    // The hardware cannot predict this pattern, so the next frames' new samples are fetched here.
    const Index next = p_.framing.start(first + kWidth - 1) + size;
    const Index pace = std::min<Index>(kWidth, ceil_div(kWidth * p_.framing.hop, size));
    rows_to_lanes<V>(frames, size, [=](Index i, const V& value) {
      if (i % 4 == 0) prefetch(signal, next + i * pace);
      data[i] = value * window[i];
    });
  }

  void store_complex(T* out, Index stride, Index count) {
    plan_.forward(data_.data(), scratch(), [=](Index k, const V& re, const V& im) {
      const auto [low, high] = zip(re, im);
      put(low, out + k * stride, 2 * count);
      if (2 * count > kWidth) high.store(out + k * stride + kWidth, 2 * count - kWidth);
    });
  }

  void store_power(Index row, T* out, Index stride, Index count) {
    V* power = scratch() + plan_.scratch_size();
    const Index bins = p_.bins, outputs = p_.outputs;
    plan_.forward(data_.data(), scratch(),
                  [=](Index k, const V& re, const V& im) { power[k] = re * re + im * im; });
    if (p_.power == 1) {
      for (Index k = 0; k < bins; ++k) power[k] = power[k].map([](T v) { return std::sqrt(v); });
    } else if (p_.power != 2) {
      const auto raise = [exponent = p_.power / 2](T v) { return std::pow(v, exponent); };
      for (Index k = 0; k < bins; ++k) power[k] = power[k].map(raise);
    }
    if (p_.bands) {
      const auto* bands = (*p_.bands)[row];
      for (Index m = 0; m < outputs; ++m) put(bands[m].apply(power), out + m * stride, count);
    } else {
      for (Index k = 0; k < bins; ++k) put(power[k], out + k * stride, count);
    }
  }

  const Problem<T>& p_;
  const RealTransform<V>& plan_;
  Scratch<V> data_;
  Scratch<T> edges_;
};

template <class V, class T>
void transform_frames(Call& call, const Problem<T>& p) {
  const auto plan = RealTransform<V>::of(p.framing.size);
  const Index vectors = p.batch.rows() * ceil_div(p.frames, V::size());
  // Long runs keep threads off each other's cache lines; short ones balance a small call.
  const Index run = V::size() * std::clamp<Index>(vectors / 32, 1, 64);
  const Index runs = ceil_div(p.frames, run);
  share(call, p.batch.rows() * runs, vectors * transform_cycles(p.framing.size), [&](Tasks& tasks) {
    Worker<V> worker(p, *plan);
    for (Index task; tasks.take(task);) {
      const Index first = task % runs * run;
      worker.run(task / runs, first, std::min(first + run, p.frames));
    }
  });
}

template <class T>
void run(Call& call) {
  const Problem<T> problem(call);
  if (problem.framing.size <= kLongestAcrossLanes) {
    transform_frames<Vector<T>>(call, problem);
  } else {
    transform_frames<Simd<T, 1>>(call, problem);
  }
}

}  // namespace

JAXDSP_DEFINE_KERNEL(framed, run)

}  // namespace jaxdsp
