// The waves that jaxdsp/_ops/harmonics/__init__.py defines. Each is the one before it, turned by
// the phase, so a sample takes one sine and one cosine however many there are.
//
// harmonics. Operands: amplitudes (count, samples or 1), turns (samples), hz (samples).
// Result: y (samples).
//
// harmonics_transpose. Operands: x (samples), turns (samples), hz (samples).
// Result: products (count, samples).
//
// Options of both: nyquist, order.
#include "fft/butterflies.h"
#include "runtime/call.h"
#include "runtime/scratch.h"
#include "simd/elementary.h"

namespace jaxdsp {
namespace {

constexpr Index kTile = 1024;  // The samples of one task.
constexpr double kTurn = 6.283185307179586477;

// exp(2 pi i turns), for turns from -0.5 to 0.5, from the series of half that angle.
template <class T>
JAXDSP_INLINE Complex<Vector<T>> on_circle(const Vector<T>& turns) {
  using V = Vector<T>;
  const V x = turns * T(kTurn / 2), square = x * x;
  V even = T(1), odd = T(1);
  JAXDSP_UNROLL
  for (int n = sizeof(T) == 4 ? 12 : 22; n > 0; n -= 2) {
    even = T(1) - even * square * T(1.0 / (n * (n - 1)));
    odd = T(1) - odd * square * T(1.0 / (n * (n + 1)));
  }
  const Complex<V> half{even, odd * x};
  return half * half;
}

// The waves over one tile, in turn.
template <class T>
class Waves {
 public:
  using V = Vector<T>;

  Waves(T nyquist, Index order) : nyquist_(nyquist), order_(order), lanes_(kTile / V::size()) {}

  void start(const T* turns, const T* hz, Index samples) {
    const T cosines[] = {1, 0, -1, 0};
    samples_ = samples, number_ = 0;
    for (Index n = 0; n < samples; n += V::size()) {
      lanes_[n / V::size()] = {on_circle<T>(V::load(turns + n, samples - n)),
                               {cosines[order_ % 4], cosines[(order_ + 3) % 4]},
                               Elementary<T>::abs(V::load(hz + n, samples - n))};
    }
  }

  // Calls use(n, left, values) for each vector of the next wave, with the samples left from n on.
  template <class Use>
  JAXDSP_INLINE void next(Use use) {
    const T k = ++number_, gain = std::pow(kTurn * k, order_), nyquist = nyquist_;
    Lanes* own = lanes_.data();
    const auto step = [&](Index n, Index left) JAXDSP_INLINE_LAMBDA {
      const Complex<V> wave = own->wave = own->wave * own->step;
      use(n, left, wave.im * V::wrap((own->hz * k).raw >= nyquist ? V(0).raw : V(gain).raw));
      ++own;
    };
    const Index samples = samples_;
    Index n = 0;
    for (; n + V::size() <= samples; n += V::size()) step(n, V::size());
    if (n < samples) step(n, samples - n);
  }

 private:
  struct Lanes {
    Complex<V> step, wave;
    V hz;
  };
  T nyquist_;
  Index order_, samples_ = 0, number_ = 0;
  Scratch<Lanes> lanes_;
};

// Calls compute(waves, row, first, size) for each tile, with its waves started.
template <class T, class Compute>
void for_each_tile(Call& call, const Batch& batch, Index count, Compute compute) {
  const Index samples = call.results[0].extent(0), tiles = ceil_div(samples, kTile);
  const auto turns = batch.operand<T>(1, {samples}), hz = batch.operand<T>(2, {samples});
  const Index order = call.integer("order", 0, 64);
  const T nyquist = call.real("nyquist");
  share(call, batch.rows() * tiles, (2 + 0.5 * count) * batch.rows() * samples, [&](Tasks& tasks) {
    Waves<T> waves(nyquist, order);
    for (Index task; tasks.take(task);) {
      const Index row = task / tiles, first = task % tiles * kTile;
      const Index size = std::min(kTile, samples - first);
      waves.start(turns[row] + first, hz[row] + first, size);
      compute(waves, row, first, size);
    }
  });
}

template <class T>
void run_sum(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 1);
  const Index samples = call.results[0].extent(0);
  const Index count = call.operands.at(0).extent(1), times = call.operands[0].extent(0);
  require(times == samples || times == 1, "amplitudes has the wrong shape");
  const auto amplitudes = batch.operand<T>(0, {count, times});
  const auto y = batch.result<T>(0, {samples});

  for_each_tile<T>(call, batch, count, [&](Waves<T>& waves, Index row, Index first, Index size) {
    T* sums = y[row] + first;
    std::fill_n(sums, size, T(0));
    for (Index k = 0; k < count; ++k) {
      const T* own = amplitudes[row] + k * times + (times > 1) * first;
      waves.next([=](Index n, Index left, const V& wave) JAXDSP_INLINE_LAMBDA {
        prefetch(own, times + n);
        const V amplitude = times > 1 ? V::load(own + n, left) : V(*own);
        (V::load(sums + n, left) + amplitude * wave).store(sums + n, left);
      });
    }
  });
}

template <class T>
void run_transpose(Call& call) {
  using V = Vector<T>;
  const Batch batch(call, 2);
  const Index count = call.results[0].extent(1), samples = call.results[0].extent(0);
  const auto x = batch.operand<T>(0, {samples});
  const auto products = batch.result<T>(0, {count, samples});
  if (batch.rows()) prefer_huge_pages(products[0], batch.rows() * count * samples * sizeof(T));

  for_each_tile<T>(call, batch, count, [&](Waves<T>& waves, Index row, Index first, Index) {
    const T* signal = x[row] + first;
    for (Index k = 0; k < count; ++k) {
      T* own = products[row] + k * samples + first;
      waves.next([=](Index n, Index left, const V& wave) JAXDSP_INLINE_LAMBDA {
        (V::load(signal + n, left) * wave).store(own + n, left);
      });
    }
  });
}

}  // namespace

JAXDSP_DEFINE_KERNEL(harmonics, run_sum)
JAXDSP_DEFINE_KERNEL(harmonics_transpose, run_transpose)

}  // namespace jaxdsp
