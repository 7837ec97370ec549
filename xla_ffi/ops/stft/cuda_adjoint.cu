// stft_adjoint: pulls a cotangent back through `stft` to the signal, recomputing the spectra.
//
// A block takes a run of consecutive frames, a few at a time, and overlap-adds their cotangents in
// scratch memory of its own. A second launch gives each sample the sum of the runs that cover it,
// at its own place and wherever the padding repeats it.
//
// Options: also run_frames.
// Scratch: extents (bins or 0, 2), and runs (runs, samples in a run).
#include "ops/stft/cuda.h"

namespace jaxdsp::gpu {
namespace {

// Gaps between frames are left out of the runs, so frames lie `step` apart there.
struct Runs {
  Index frames, step, samples;
  unsigned count;

  JAXDSP_INLINE Index samples_of(Index count, Index size) const {
    return (count - 1) * step + size;
  }
};

// The cotangent of X, given that of (|X|^2 + epsilon)^(power / 2). It is zero where X is.
template <class T>
__device__ Complex<T> through_power(const Analysis<T>& args, const Complex<T>& X, T weight) {
  if (args.power == 2) return (2 * weight) * conjugate(X);
  const T size = args.magnitude(X);
  if (size == 0) return {0 * weight, 0};
  const T slope = args.power == 1 ? weight : weight * args.power * pow(size, args.power - 1);
  return slope * Complex<T>{X.re / size, -X.im / size};
}

// Leaves the cotangents of the windowed frames in `spectra`. `g` starts at the first frame.
template <class T>
__device__ void pull_back_spectra(const Analysis<T>& args, const Spectra<T>& spectra,
                                  const Frames<T>& frames, int count, const T* g, const T* filters,
                                  const Extent* bands) {
  if (args.power == 0) {
    const auto* H = reinterpret_cast<const Point<T>*>(g);
    spectra.for_each(args.features, [&](int lane, int k) {
      spectra.bin(lane, k) = lane < count ? H[k * args.frames + lane] : Point<T>({0, 0});
    });
    __syncthreads();
  } else {
    frames.load(spectra);
    spectra.transform([&](int lane, int k, const Complex<T>& X) {
      if (lane >= count) return X;
      if (!args.has_filters) return through_power(args, X, g[k * args.frames + lane]);
      T weight = 0;
      for (int m = bands[k].first; m < bands[k].end; ++m) {
        weight += filters[Index(m) * args.fft.bins() + k] * g[m * args.frames + lane];
      }
      return through_power(args, X, weight);
    });
  }
  spectra.transpose();
}

template <class T>
__global__ void __launch_bounds__(kFrameThreads, 2)
    pull_back_runs(const __grid_constant__ Analysis<T> args, Runs runs,
                   DeviceRows<const T> cotangent, DeviceRows<std::int32_t> extents,
                   DeviceRows<T> out) {
  __shared__ T means[kWarp];
  const unsigned row = blockIdx.x / runs.count, number = blockIdx.x % runs.count;
  const int size = args.framing.size, step = runs.step;
  const Index begin = number * runs.frames, end = min(begin + runs.frames, args.counts[row]);
  const T* window = args.window[row];
  const Spectra<T> spectra(args.fft);
  for (Index first = begin; first < end; first += args.fft.lanes) {
    const int count = min(end - first, Index(args.fft.lanes));
    const Frames<T> frames(args, row, first, count);
    const T* g = cotangent[row] + (args.power == 0 ? 2 : 1) * first;
    pull_back_spectra(args, spectra, frames, count, g, args.filters[row],
                      reinterpret_cast<const Extent*>(extents[args.sharing_row(row)]));

    // Back through the window, the pre-emphasis and the energy.
    const auto windowed = [&](int lane, int i) {
      return window[i] * spectra.sample_cotangent(lane, i);
    };
    const auto centred = [&](int lane, int i) {
      T value = windowed(lane, i);
      if (args.preemphasis != 0) {
        if (i == 0) value *= 1 - args.preemphasis;
        if (i + 1 < size) value -= args.preemphasis * windowed(lane, i + 1);
      }
      if (args.energy)
        value += 2 * g[args.features * args.frames + lane] * frames.centred_sample(lane, i);
      return value;
    };
    if (args.remove_mean) {
      frames.for_each_sum(centred, [&](int lane, T sum) { means[lane] = sum / size; });
      __syncthreads();
    }

    T* added = out[row] + number * runs.samples + (first - begin) * step;
    for (int t = threadIdx.x; t < runs.samples_of(count, size); t += blockDim.x) {
      T sum = first > begin && t < size - step ? added[t] : 0;
      for (int lane = min(t / step, count - 1); lane >= 0 && t - lane * step < size; --lane) {
        sum += centred(lane, t - lane * step) - (args.remove_mean ? means[lane] : 0);
      }
      added[t] = sum;
    }
    __syncthreads();
  }
}

// The cotangent of one row's extended signal.
template <class T>
struct Extended {
  const Framing& framing;
  const Runs& runs;
  const T* added;
  Index frames;

  __device__ Index first() const { return -framing.left; }
  __device__ Index end() const { return framing.start(frames - 1) + framing.size; }

  __device__ T operator[](Index position) const {
    if (position < first() || position >= end()) return 0;
    Index t = position - first();
    if (framing.hop > framing.size) {
      if (t % framing.hop >= framing.size) return 0;
      t = t / framing.hop * framing.size + t % framing.hop;
    }
    T sum = 0;
    const Index pitch = runs.frames * runs.step;
    for (Index number = min(t / runs.step, frames - 1) / runs.frames; number >= 0; --number) {
      if (t - number * pitch >= runs.samples) break;
      sum += added[number * runs.samples + t - number * pitch];
    }
    return sum;
  }

  // The sum over all positions that equal `position` modulo `period`.
  __device__ T repeats(Index position, Index period) const {
    T sum = 0;
    const Index phase = (position - first()) % period;
    for (Index at = first() + phase + (phase < 0 ? period : 0); at < end(); at += period) {
      sum += (*this)[at];
    }
    return sum;
  }

  // The sum over all positions at which sample n stands: the transpose of `Framing::source`.
  __device__ T sum_over_copies(Index n, Index length) const {
    const bool is_far_from_ends = n > framing.left && n < 2 * length - 1 - max(end(), length);
    if (framing.mode == PadMode::kConstant || is_far_from_ends) return (*this)[n];
    if (framing.mode == PadMode::kEdge || length == 1) {
      T sum = 0;
      const Index last = n == length - 1 ? end() - 1 : n;
      for (Index at = n == 0 ? first() : n; at <= last; ++at) sum += (*this)[at];
      return sum;
    }
    const Index repeat = framing.mode == PadMode::kSymmetric, period = 2 * (length - 1 + repeat);
    const bool is_mirror = !repeat && (n == 0 || n == length - 1);
    return repeats(n, period) + (is_mirror ? 0 : repeats(-n - repeat, period));
  }
};

template <class T>
__global__ void __launch_bounds__(kFrameThreads)
    gather_runs(Framing framing, Runs runs, DeviceLengths lengths, DeviceLengths counts,
                unsigned pieces, DeviceRows<T> added, DeviceRows<T> out) {
  const unsigned row = blockIdx.x / pieces;
  const Index n = Index(blockIdx.x % pieces) * blockDim.x + threadIdx.x, length = lengths[row];
  if (n >= lengths.most) return;
  const Extended<T> extended = {framing, runs, added[row], counts[row]};
  out[row][n] = n < length && extended.frames > 0 ? extended.sum_over_copies(n, length) : 0;
}

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const int last = call.operands.size() - 3;  // The tables follow the cotangent.
  const Analysis<T> args(call, batch, call.operands.at(last));
  const auto cotangent = args.power == 0
                             ? batch.operand<std::complex<T>>(last, {args.outputs(), args.frames})
                                   .template parts<const T>()
                             : batch.operand<T>(last, {args.outputs(), args.frames});
  Runs runs;
  runs.frames = call.integer("run_frames", 1, 1 << 16);
  runs.step = std::min(args.framing.hop, args.framing.size);
  runs.samples = runs.samples_of(runs.frames, args.framing.size);
  runs.count = ceil_div(args.frames, runs.frames);
  const auto out = batch.result<T>(0, {args.samples});
  const auto extents = batch.result<std::int32_t>(1, {args.has_filters ? args.fft.bins() : 0, 2});
  const auto added = batch.result<T>(2, {runs.count, runs.samples});
  const Index rows = batch.rows(), pieces = ceil_div(args.samples, kFrameThreads);
  if (rows == 0) return;

  find_extents(call, rows, args, true, extents);
  launch(call, {rows * runs.count, kFrameThreads, args.fft.shared_bytes()}, pull_back_runs<T>, args,
         runs, cotangent, extents, added);
  launch(call, {rows * pieces, kFrameThreads}, gather_runs<T>, args.framing, runs, args.lengths,
         args.counts, unsigned(pieces), added, out);
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(stft_adjoint, run)

}  // namespace jaxdsp::gpu
