// One complex transform of length n = a b that fills the vector lanes by itself.
//
// With x as a rows of b columns, X[k + a m] = sum_j w_b^(j m) w_n^(j k) sum_i w_a^(i k) x[i b + j]:
// transforms down the columns with lanes across j, twiddle factors, and transforms with lanes
// across k.
#pragma once

#include <algorithm>
#include <complex>
#include <mutex>
#include <optional>
#include <tuple>

#include "fft/plans.h"
#include "runtime/scratch.h"
#include "simd/transpose.h"

namespace jaxdsp {

template <class T>
class SplitTransform final : public Transform<Simd<T, 1>> {
  using V = Vector<T>;
  static constexpr Index kWidth = V::size();

 public:
  // Null for a length that has no split worth making.
  static std::shared_ptr<const SplitTransform> of(Index n);

  explicit SplitTransform(Index n)
      : a_(rows_for(n)),
        b_(n / a_),
        down_(Transform<V>::complex(a_)),
        across_(Transform<V>::complex(b_)) {
    const auto root = [n](Index i) { return std::polar(1.0, -2 * M_PI * (i % n) / n); };
    for (Index k = 0; k < a_; ++k) {
      for (Index lane = 0; lane < kWidth; ++lane) fine_.push_back(root(k * lane).real());
      for (Index lane = 0; lane < kWidth; ++lane) fine_.push_back(root(k * lane).imag());
    }
    for (Index j = 0; j < b_; j += kWidth) {
      for (Index k = 0; k < a_; ++k) coarse_.emplace_back(root(k * j));
    }
  }

  // The two rounds are tasks, which may run on any threads. They share `middle`, and each thread
  // has its own `work`.
  Index tasks_down() const { return ceil_div(b_, kWidth); }
  Index tasks_across() const { return ceil_div(a_, kWidth); }
  Index middle_size() const { return tasks_across() * 2 * whole_vectors(b_); }
  Index work_size() const {
    return 2 * a_ + std::max(down_->scratch_size(), across_->scratch_size());
  }

  // The plan keeps one `middle` between calls, since fresh pages cost as much as the transform.
  Scratch<V> borrow_middle() const {
    std::lock_guard lock(mutex_);
    return kept_ ? *std::exchange(kept_, std::nullopt) : Scratch<V>(middle_size());
  }
  void give_back(Scratch<V> middle) const {
    std::lock_guard lock(mutex_);
    kept_ = std::move(middle);
  }

  void down(Index task, const T* x, V* middle, V* work, bool forward) const {
    const Index j = task * kWidth;
    for (Index i = 0; i < a_; ++i) {
      // Lanes past the last column read into the next row, and are not used.
      const Index at = 2 * (i * b_ + j), left = 2 * a_ * b_ - at;
      prefetch(x, at + 3 * kWidth), prefetch(x, at + 4 * kWidth);
      const V high = left > kWidth ? V::load(x + at + kWidth, left - kWidth) : V(0);
      std::tie(work[2 * i], work[2 * i + 1]) = unzip(V::load(x + at, left), high);
    }
    twist(down_->run(work, work + 2 * a_, forward), j, forward ? 1 : -1, middle + 2 * j);
  }

  void across(Index task, V* middle, T* y, V* work, bool forward, T scale) const {
    const Values<V> z = across_->run(middle + task * 2 * whole_vectors(b_), work, forward);
    const Index k = task * kWidth, count = 2 * std::min(kWidth, a_ - k);
    for (Index m = 0; m < b_; ++m) {
      const Complex<V> value = V(scale) * z.pair(m);
      const auto [low, high] = zip(value.re, value.im);
      T* out = y + 2 * (m * a_ + k);
      prefetch(out, 3 * kWidth), prefetch(out, 4 * kWidth);
      low.store(out, count);
      if (count > kWidth) high.store(out + kWidth, count - kWidth);
    }
  }

  Index scratch_size() const override { return kWidth * (1 + middle_size() + work_size()); }

  Values<Simd<T, 1>> run(Simd<T, 1>* data, Simd<T, 1>* scratch, bool forward) const override {
    T* x = reinterpret_cast<T*>(data);
    void* start = scratch;
    std::size_t room = 2 * sizeof(V);
    V* middle = static_cast<V*>(std::align(sizeof(V), sizeof(V), start, room));
    V* work = middle + middle_size();
    for (Index task = 0; task < tasks_down(); ++task) down(task, x, middle, work, forward);
    for (Index task = 0; task < tasks_across(); ++task) across(task, middle, x, work, forward, 1);
    return {data, nullptr};
  }

 private:
  // The `a` that wastes the fewest lanes and keeps both parts short, or 0 if none is worth it.
  static Index rows_for(Index n) {
    Index best = 0;
    double least = 2.5;
    for (Index a = std::max<Index>(kWidth, 8); a * a <= n; ++a) {
      if (n % a != 0) continue;
      const double cost = (1.0 * whole_vectors(a) / a + 1.0 * whole_vectors(n / a) / (n / a)) / 2 +
                          0.03 * std::log2(1.0 * n / a / a);
      if (cost < least) least = cost, best = a;
    }
    return n < 192 ? 0 : best;
  }

  static Index whole_vectors(Index count) { return ceil_div(count, kWidth) * kWidth; }

  // Multiplies the columns from j on by w_n^(j k), and transposes them into blocks of rows.
  void twist(const Values<V>& z, Index j, T sign, V* out) const {
    const std::complex<T>* coarse = &coarse_[j / kWidth * a_];
    for (Index first = 0; first < a_; first += kWidth, out += 2 * whole_vectors(b_)) {
      V re[kWidth], im[kWidth];
      JAXDSP_UNROLL
      for (Index i = 0; i < kWidth; ++i) {
        const Index k = std::min(first + i, a_ - 1);
        const V p = V::load(&fine_[2 * k * kWidth]), q = V::load(&fine_[(2 * k + 1) * kWidth]);
        const V c = p * coarse[k].real() - q * coarse[k].imag();
        const V s = sign * (p * coarse[k].imag() + q * coarse[k].real());
        const Complex<V> twisted = z.pair(k) * Complex<V>{c, s};
        re[i] = twisted.re, im[i] = twisted.im;
      }
      transpose(re);
      transpose(im);
      JAXDSP_UNROLL
      for (Index i = 0; i < kWidth; ++i) out[2 * i] = re[i], out[2 * i + 1] = im[i];
    }
  }

  Index a_, b_;
  std::shared_ptr<const Transform<V>> down_, across_;
  std::vector<T> fine_;                  // w_n^(k lane), as a vector of each part for every k.
  std::vector<std::complex<T>> coarse_;  // w_n^(k j) for the first j of each vector.
  mutable std::mutex mutex_;
  mutable std::optional<Scratch<V>> kept_;
};

}  // namespace jaxdsp
