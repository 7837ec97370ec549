// What the STFT and its adjoint share: their arguments, and the loading of frames.
//
// Operands: those of the CPU's kernels, and last the tables of fft.h. Options: also those of fft.h.
#pragma once

#include "cuda/collectives.h"
#include "cuda/fft.h"
#include "ops/stft/framing.h"

namespace jaxdsp::gpu {

constexpr int kFrameThreads = 256;

template <class T>
struct Analysis : AnalysisOptions<T> {
  FftPlan<T> fft;
  Divisor by_n;
  int features;  // The number of bands, or of bins if there are no filters.
  DeviceRows<const T> x, window, filters;
  DeviceLengths lengths, counts;

  Analysis(const Call& call, const DeviceBatch& batch, const Array& spectra)
      : AnalysisOptions<T>(call, spectra),
        fft(call, batch, call.operands.size() - 2),
        by_n(fft.n),
        features(this->has_filters ? call.operands.at(4).extent(1) : fft.bins()),
        x(batch.operand<T>(0, {this->samples})),
        window(batch.operand<T>(3, {this->framing.size})),
        lengths(batch.lengths(1, this->samples)),
        counts(batch.lengths(2, this->frames)) {
    require(this->framing.size <= fft.n, "the window is longer than the transform");
    if (this->has_filters) filters = batch.operand<T>(4, {features, fft.bins()});
  }

  JAXDSP_INLINE int outputs() const { return features + this->energy; }

  // Rows that share filters share their `Extent`s. This is the row that computes them.
  __device__ unsigned sharing_row(unsigned row) const {
    return filters.offsets.is_shared() ? 0 : row;
  }

  // sqrt(|X|^2 + epsilon), even where the squares would leave T's range.
  __device__ T magnitude(const Complex<T>& X) const {
    const T plain = hypot(X.re, X.im);
    return this->epsilon == 0 ? plain : hypot(plain, sqrt(this->epsilon));
  }
};

// The outermost weights that are not zero, in a row or a column of a filter bank. For mel filters
// that is a few per cent of it.
struct Extent {
  std::int32_t first, end;
};

// Fills `extents`, (lines, 2), for each filter or else for each bin. It is a launch of its own.
template <class T>
void find_extents(const Call& call, Index rows, const Analysis<T>& analysis, bool of_bins,
                  const DeviceRows<std::int32_t>& extents);

// Consecutive frames of one row, one in each lane.
template <class T>
class Frames {
 public:
  // Lanes from `count` on stay silent.
  __device__ Frames(const Analysis<T>& analysis, unsigned row, Index first, int count)
      : args_(analysis),
        x_(args_.x[row]),
        window_(args_.window[row]),
        length_(args_.lengths[row]),
        start_(args_.framing.start(first)),
        count_(count) {}

  // All threads call this, and it ends with a barrier.
  __device__ void load(const Spectra<T>& spectra) const {
    const int size = args_.framing.size;
    if (args_.remove_mean) {
      for_each_sum([&](int lane, int i) { return raw(lane, i); },
                   [&](int lane, T sum) { mean(lane) = sum / size; });
      __syncthreads();
    }
    for (unsigned task = threadIdx.x; task < unsigned(args_.fft.lanes * args_.fft.n);
         task += blockDim.x) {
      const int lane = task / args_.by_n, i = task - lane * args_.fft.n;
      T value = 0;
      if (lane < count_ && i < size) {
        value = centred_sample(lane, i);
        if (args_.preemphasis != 0)
          value -= args_.preemphasis * centred_sample(lane, max(i - 1, 0));
        value *= window_[i];
      }
      spectra.set_sample(lane, i, value);
    }
    __syncthreads();
  }

  // A sample before pre-emphasis. It needs `load` first.
  __device__ T centred_sample(int lane, int i) const {
    return args_.remove_mean ? raw(lane, i) - mean(lane) : raw(lane, i);
  }

  // Gives each frame to a warp, which sums `term(lane, i)` over it and calls `take(lane, sum)`.
  template <class Term, class Take>
  __device__ void for_each_sum(Term term, Take take) const {
    for (int lane = threadIdx.x / kWarp; lane < count_; lane += blockDim.x / kWarp) {
      T sum = 0;
      for (int i = threadIdx.x % kWarp; i < args_.framing.size; i += kWarp) sum += term(lane, i);
      sum = warp_sum(sum);
      if (threadIdx.x % kWarp == 0) take(lane, sum);
    }
  }

 private:
  __device__ T raw(int lane, int i) const {
    const Index position = start_ + lane * args_.framing.hop + i;
    if (std::uint64_t(position) < std::uint64_t(length_)) return x_[position];
    if (args_.framing.mode == PadMode::kConstant || length_ == 0) return 0;
    return x_[args_.framing.source(position, length_)];
  }

  __device__ static T& mean(int lane) {
    __shared__ T means[kWarp];
    return means[lane];
  }

  const Analysis<T>& args_;
  const T *x_, *window_;
  Index length_, start_;
  int count_;
};

}  // namespace jaxdsp::gpu
