// One complex transform of length n = a b that fills the vector lanes by itself.
//
// With x as a rows of b columns, X[k + a m] = sum_j w_b^(j m) w_n^(j k) sum_i w_a^(i k) x[i b + j]:
// transforms down the columns with lanes across j, a twist, and transforms with lanes across k.
#pragma once

#include <algorithm>
#include <complex>
#include <tuple>

#include "plans.h"
#include "transpose.h"

namespace jaxdsp {

template <class T>
class SplitTransform final : public Transform<Simd<T, 1>> {
  using V = Vector<T>;
  static constexpr Index kWidth = V::size();

 public:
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

  Index scratch_size() const override {
    const Index inner = std::max(down_->scratch_size(), across_->scratch_size());
    return kWidth * (1 + 2 * a_ + inner) + 2 * whole_vectors(a_) * whole_vectors(b_);
  }

  Simd<T, 1>* run(Simd<T, 1>* data, Simd<T, 1>* scratch, bool forward) const override {
    T* x = reinterpret_cast<T*>(data);
    void* start = scratch;
    std::size_t room = 2 * sizeof(V);
    V* middle = static_cast<V*>(std::align(sizeof(V), sizeof(V), start, room));
    const Index block = 2 * whole_vectors(b_);
    V *column = middle + ceil_div(a_, kWidth) * block, *inner = column + 2 * a_;

    for (Index j = 0; j < b_; j += kWidth) {
      for (Index i = 0; i < a_; ++i) {
        // Spare lanes read on into the next row.
        const Index at = 2 * (i * b_ + j), left = 2 * a_ * b_ - at;
        prefetch(x, at + 4 * kWidth);
        const V high = left > kWidth ? V::load(x + at + kWidth, left - kWidth) : V(0);
        std::tie(column[2 * i], column[2 * i + 1]) = unzip(V::load(x + at, left), high);
      }
      twist(down_->run(column, inner, forward), j, forward ? 1 : -1, middle + 2 * j, block);
    }
    for (Index k = 0; k < a_; k += kWidth) {
      const V* y = across_->run(middle + k / kWidth * block, inner, forward);
      const Index count = 2 * std::min(kWidth, a_ - k);
      for (Index m = 0; m < b_; ++m) {
        const auto [low, high] = zip(y[2 * m], y[2 * m + 1]);
        T* out = x + 2 * (m * a_ + k);
        prefetch(out, 4 * kWidth);
        low.store(out, count);
        if (count > kWidth) high.store(out + kWidth, count - kWidth);
      }
    }
    return data;
  }

 private:
  static Index whole_vectors(Index count) { return ceil_div(count, kWidth) * kWidth; }

  // Multiplies the columns from j on by w_n^(j k), and transposes them into blocks of rows.
  void twist(const V* z, Index j, T sign, V* out, Index block) const {
    const std::complex<T>* coarse = &coarse_[j / kWidth * a_];
    for (Index first = 0; first < a_; first += kWidth, out += block) {
      V re[kWidth], im[kWidth];
      JAXDSP_UNROLL
      for (Index i = 0; i < kWidth; ++i) {
        const Index k = std::min(first + i, a_ - 1);
        const V p = V::load(&fine_[2 * k * kWidth]), q = V::load(&fine_[(2 * k + 1) * kWidth]);
        const V c = p * coarse[k].real() - q * coarse[k].imag();
        const V s = sign * (p * coarse[k].imag() + q * coarse[k].real());
        re[i] = z[2 * k] * c - z[2 * k + 1] * s;
        im[i] = z[2 * k] * s + z[2 * k + 1] * c;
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
};

}  // namespace jaxdsp
