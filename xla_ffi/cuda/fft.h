// The real FFTs of a few frames at once, in place in a block's shared memory.
//
// An even length n is a complex transform of n / 2 points, with sample pairs as the points, and a
// last step that separates them. An odd one is a complex transform of n points. The stages decimate
// in frequency, which leaves bin k at places[k]. Run backwards, they are their own transpose.
//
// Neighbouring threads take the same step of neighbouring frames. The frames lie an odd number of
// points apart, so those threads meet different banks.
#pragma once

#include "cuda/launch.h"
#include "cuda/rows.h"
#include "fft/butterflies.h"

namespace jaxdsp::gpu {

// A complex number, aligned so that it is read or written in one access.
template <class T>
struct alignas(2 * sizeof(T)) Point : Complex<T> {
  Point() = default;
  JAXDSP_INLINE Point(const Complex<T>& value) : Complex<T>(value) {}
};

template <class T>
JAXDSP_INLINE Complex<T> conjugate(const Complex<T>& z) {
  return {z.re, -z.im};
}

// Divides numbers below 2^16 by multiplying, which a GPU does several times as quickly.
class Divisor {
 public:
  explicit Divisor(int value = 1) : inverse_(ceil_div(Index(1) << 32, value)) {}
  __device__ friend int operator/(unsigned n, const Divisor& d) { return n * d.inverse_ >> 32; }

 private:
  std::uint64_t inverse_;
};

// Tables: roots (n), which are exp(-2 pi i k / n), and places (n / 2 + 1).
// Options: n_fft; radices, as the decimal digits of one number; lanes, the frames in a block.
template <class T>
struct FftPlan {
  struct Stage {
    int radix, stride;  // A butterfly takes `radix` points that lie `stride` apart.
    Divisor by_stride;
    int root_step, butterflies;
  };

  int n, points, pitch, lanes;
  Divisor by_lanes;
  const Point<T>* roots;
  const std::int32_t* places;
  int stage_count = 0;
  Stage stages[12];

  FftPlan(const Call& call, const DeviceBatch& batch, int first_table)
      : n(call.integer("n_fft", 1, 4096)),
        points(n % 2 ? n : n / 2),
        pitch((n % 2 ? points : points + 1) | 1),
        lanes(call.integer("lanes", 1, kWarp)),
        by_lanes(lanes),
        roots(reinterpret_cast<const Point<T>*>(batch.table<std::complex<T>>(first_table, {n}))),
        places(batch.table<std::int32_t>(first_table + 1, {n / 2 + 1})) {
    int length = points;
    for (Index digits = call.integer("radices", 0); digits > 0; digits /= 10) {
      const int radix = digits % 10;
      require(radix >= 2 && radix != 6 && radix != 9 && length % radix == 0, "a radix is wrong");
      const int stride = length / radix;
      stages[stage_count++] = {radix, stride, Divisor(stride), n / length, points / radix};
      length = stride;
    }
    require(length == 1, "the radices do not make up the length");
  }

  JAXDSP_INLINE int bins() const { return n / 2 + 1; }
  Index shared_bytes() const { return Index(sizeof(Point<T>)) * lanes * pitch; }
};

// A block's frames. All of its threads call `transform` and `transpose`, which end with a barrier.
template <class T>
class Spectra {
  using C = Complex<T>;
  using Stage = typename FftPlan<T>::Stage;

 public:
  __device__ explicit Spectra(const FftPlan<T>& plan) : plan_(plan) {}

  __device__ Point<T>& bin(int lane, int k) const {
    return frame(lane)[min(unsigned(plan_.places[k]), unsigned(plan_.pitch - 1))];
  }

  // A frame's sample, which is valid before `transform` and after `transpose`.
  __device__ T& sample(int lane, int i) const {
    return reinterpret_cast<T*>(frame(lane))[plan_.n % 2 ? 2 * i : i];
  }
  __device__ void set_sample(int lane, int i, T value) const {
    if (plan_.n % 2) frame(lane)[i].im = 0;
    sample(lane, i) = value;
  }

  // Calls `work(lane, i)` for each i below `count`, in every lane.
  template <class Work>
  __device__ void for_each(int count, Work work) const {
    const int first = threadIdx.x / plan_.by_lanes, step = blockDim.x / plan_.by_lanes;
    if (first >= step) return;
    for (int i = first; i < count; i += step) work(threadIdx.x - first * plan_.lanes, i);
  }

  // Replaces the samples by `finish(lane, k, X[k])` in each bin.
  template <class Finish>
  __device__ void transform(Finish finish) const {
    for (int i = 0; i < plan_.stage_count; ++i) run_stage<false>(plan_.stages[i]);
    if (plan_.n % 2) {
      for_each(plan_.bins(),
               [&](int lane, int k) { bin(lane, k) = finish(lane, k, bin(lane, k)); });
    } else {
      for_each(plan_.points / 2 + 1, [&](int lane, int k) {
        Point<T>& low = bin(lane, k);
        Point<T>& high = bin(lane, plan_.points - k);
        C a = low, b = k == 0 ? low : high;
        separate(k, a, b);
        low = finish(lane, k, a);
        high = finish(lane, plan_.points - k, b);
      });
    }
    __syncthreads();
  }

  // Replaces the bins H by the samples Re sum_k H[k] exp(-2 pi i k t / n), which `sample_cotangent`
  // reads.
  __device__ void transpose() const {
    if (plan_.n % 2) {
      for_each(plan_.n / 2, [&](int lane, int k) { upper_bin(lane, k) = C{0, 0}; });
    } else {
      for_each(plan_.points / 2 + 1, [&](int lane, int k) {
        Point<T>& low = bin(lane, k);
        Point<T>& high = bin(lane, plan_.points - k);
        C a = low, b = high;
        separate(k, a, b);
        high = b;
        low = k == 0 ? a + b : a;
      });
    }
    __syncthreads();
    for (int i = plan_.stage_count - 1; i >= 0; --i) run_stage<true>(plan_.stages[i]);
  }
  __device__ T sample_cotangent(int lane, int i) const {
    return plan_.n % 2 == 0 && i % 2 ? -sample(lane, i) : sample(lane, i);
  }

 private:
  __device__ Point<T>* frame(int lane) const {
    return shared_array<Point<T>>() + lane * plan_.pitch;
  }

  // Bin n - 1 - k has the complement of every digit of k, and so of its place.
  __device__ Point<T>& upper_bin(int lane, int k) const {
    return frame(lane)[plan_.n - 1 - (&bin(lane, k) - frame(lane))];
  }

  // Turns bins k and n / 2 - k of the half-length complex transform into those of the real one. As
  // a real map it is its own transpose.
  __device__ void separate(int k, C& a, C& b) const {
    const C even = T(0.5) * (a + conjugate(b));
    const C odd = T(0.5) * (plan_.roots[k] * (a - conjugate(b))).times_minus_i();
    a = even + odd, b = conjugate(even - odd);
  }

  template <bool kTransposed>
  __device__ void run_stage(const Stage& stage) const {
    switch (stage.radix) {
      case 2:
        run_butterflies<2, kTransposed>(stage);
        break;
      case 3:
        run_butterflies<3, kTransposed>(stage);
        break;
      case 4:
        run_butterflies<4, kTransposed>(stage);
        break;
      case 5:
        run_butterflies<5, kTransposed>(stage);
        break;
      case 7:
        run_butterflies<7, kTransposed>(stage);
        break;
      default:
        run_butterflies<8, kTransposed>(stage);
    }
    __syncthreads();
  }

  template <int kRadix, bool kTransposed>
  __device__ void run_butterflies(const Stage& stage) const {
    for_each(stage.butterflies, [&](int lane, int number) {
      const int group = number / stage.by_stride, j = number - group * stage.stride;
      Point<T>* points = frame(lane) + group * stage.stride * kRadix + j;
      C v[kRadix];
      JAXDSP_UNROLL
      for (int r = 0; r < kRadix; ++r) v[r] = load(points + r * stage.stride);
      if (!kTransposed) butterfly(v);
      if (stage.stride > 1) {
        JAXDSP_UNROLL
        for (int r = 1; r < kRadix; ++r) v[r] = v[r] * load(plan_.roots + r * j * stage.root_step);
      }
      if (kTransposed) butterfly(v);
      JAXDSP_UNROLL
      for (int r = 0; r < kRadix; ++r) points[r * stage.stride] = v[r];
    });
  }

  // Copies the whole struct, since its two parts would otherwise be read one by one.
  __device__ static Point<T> load(const Point<T>* point) { return *point; }

  const FftPlan<T>& plan_;
};

}  // namespace jaxdsp::gpu
