// Weighted least-squares prediction of each frame from earlier ones, for one group of bins.
//
// P[u, t] = Y[mic, t - shift] is an earlier frame, where the unknown u stands for a shift and a
// microphone. The gains A solve R A = sum_t w conj(P) Y', with R = sum_t w conj(P) P'.
#pragma once

#include <vector>

#include "ops/covariance/moments.h"
#include "ops/solve/elimination.h"

namespace jaxdsp {

// So many frames are filtered at once.
constexpr int kFilteredFrames = kMostSums * 2 / 3;

// Each microphone's frames, with room for `margin` zeros on either side.
class Spectra {
 public:
  // An odd stride keeps the microphones out of each other's places in the cache.
  Spectra(Index mics, Index frames, Index margin)
      : mics_(mics),
        margin_(margin + kFilteredFrames),
        stride_((frames + 2 * margin_) | 1),
        values_(mics * stride_) {}

  ComplexBins* operator[](Index mic) const { return &values_[mic * stride_ + margin_]; }

  void clear_around(Index frames) const {
    for (Index mic = 0; mic < mics_; ++mic) {
      std::fill_n((*this)[mic] - margin_, margin_, ComplexBins{0.0, 0.0});
      std::fill_n((*this)[mic] + frames, margin_, ComplexBins{0.0, 0.0});
    }
  }

 private:
  const Index mics_, margin_, stride_;
  const Scratch<ComplexBins> values_;
};

class Predictor {
 public:
  // The system has so many right-hand sides. The first `mics` become the gains.
  Predictor(Index mics, Index frames, Index taps, Index delay, Index sides)
      : mics_(mics),
        delay_(delay),
        reach_(delay + taps - 1),
        unknowns_(mics * taps),
        width_(unknowns_ + sides),
        pair_size_(taps * (taps + 3) / 2),
        sums_(mics * mics * pair_size_),
        system_(unknowns_ * width_),
        inverses_(unknowns_),
        weights_(frames + reach_) {
    for (Index gap = 0, first = 0; gap <= reach_; ++gap) {
      std::vector<Index> shifts(gap >= delay, 0);
      for (Index shift = delay; shift + gap <= reach_; ++shift) shifts.push_back(shift);
      if (!shifts.empty()) diagonals_.push_back({gap, shifts, first});
      first += shifts.size();
    }
  }

  Bins* weights() const { return weights_.data(); }

  // A right-hand side's entry for one unknown. After `solve` it is the solution's.
  ComplexBins& side(Index shift, Index mic, Index column) const {
    return system_[unknown(shift, mic) * width_ + unknowns_ + column];
  }

  // Sets R and the first right-hand sides.
  void set_normal_equations(const Spectra& Y, Index frames) const {
    std::fill_n(weights() + frames, reach_, 0.0);
    std::fill_n(sums_.data(), mics_ * mics_ * pair_size_, ComplexBins{0.0, 0.0});
    for (Index t = 0; t < frames; t += kCachedFrames) {
      for_each_diagonal([&](const Diagonal& diagonal, Index a, Index b, ComplexBins* sums) {
        add_moments(Y[a] + t, Y[b] + t - diagonal.gap, weights() + t,
                    std::min(kCachedFrames, frames - t), diagonal.shifts.data(),
                    diagonal.shifts.size(), sums);
      });
    }
    for_each_diagonal([&](const Diagonal& diagonal, Index a, Index b, ComplexBins* sums) {
      for (const Index shift : diagonal.shifts) {
        if (shift == 0) {
          side(diagonal.gap, b, a) = *sums++;
        } else {
          system_[unknown(shift, a) * width_ + unknown(shift + diagonal.gap, b)] = sums++->conj();
        }
      }
    });
  }

  void solve() const { eliminate(system_.data(), unknowns_, width_, inverses_.data()); }

  // Takes off `target` the prediction that a column of the solution makes from Y.
  void subtract_prediction(const Spectra& Y, Index column, Index frames,
                           ComplexBins* target) const {
    const auto gain = [&](Index shift, Index mic) { return side(shift, mic, column); };
    subtract_filtered<-1>(Y, gain, frames, target);
  }

  // The adjoint of that, for one microphone of Y and the columns from `first` on.
  void subtract_adjoint(const Spectra& Z, Index first, Index mic, Index frames,
                        ComplexBins* target) const {
    const auto gain = [&](Index shift, Index k) { return side(shift, mic, first + k).conj(); };
    subtract_filtered<1>(Z, gain, frames, target);
  }

 private:
  // The moments of all pairs of frames that are `gap` apart, whose later frame lies shifts[k]
  // before the predicted one. They share their products, and differ only in their weights.
  struct Diagonal {
    Index gap;
    std::vector<Index> shifts;
    Index first;  // Where its sums start, among those of one pair of microphones.
  };

  Index unknown(Index shift, Index mic) const { return (shift - delay_) * mics_ + mic; }

  // Visits those that the upper triangle needs, with microphone a for the later frame.
  template <class Visit>
  void for_each_diagonal(Visit visit) const {
    for (Index a = 0; a < mics_; ++a) {
      for (Index b = 0; b < mics_; ++b) {
        for (const Diagonal& diagonal : diagonals_) {
          ComplexBins* sums = &sums_[(a * mics_ + b) * pair_size_ + diagonal.first];
          if (diagonal.gap > 0 || a <= b) visit(diagonal, a, b, sums);
        }
      }
    }
  }

  // target[t] -= sum of gain(shift, k) rows[k][t + Direction shift]. It runs a little past
  // `frames`.
  template <int Direction, class Gain>
  void subtract_filtered(const Spectra& rows, Gain gain, Index frames, ComplexBins* target) const {
    for (Index t = 0; t < frames; t += kFilteredFrames) {
      Bins re[kFilteredFrames], im[kFilteredFrames];
      JAXDSP_UNROLL
      for (int i = 0; i < kFilteredFrames; ++i) re[i] = target[t + i].re, im[i] = target[t + i].im;
      for (Index shift = delay_; shift <= reach_; ++shift) {
        for (Index k = 0; k < mics_; ++k) {
          const ComplexBins g = gain(shift, k), *x = rows[k] + t + Direction * shift;
          JAXDSP_UNROLL
          for (int i = 0; i < kFilteredFrames; ++i) {
            re[i] = re[i] - g.re * x[i].re + g.im * x[i].im;
            im[i] = im[i] - g.re * x[i].im - g.im * x[i].re;
          }
        }
      }
      JAXDSP_UNROLL
      for (int i = 0; i < kFilteredFrames; ++i) target[t + i] = {re[i], im[i]};
    }
  }

  const Index mics_, delay_, reach_, unknowns_, width_, pair_size_;
  std::vector<Diagonal> diagonals_;
  const Scratch<ComplexBins> sums_, system_;
  const Scratch<Bins> inverses_, weights_;
};

}  // namespace jaxdsp
