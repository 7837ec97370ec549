// stft: padding, window, FFT, power, filters and logarithm in one kernel. A block takes a few
// consecutive frames, and only its result goes to memory. Frames from a row's count on are zero,
// and cost no transform.
//
// Two short launches may surround it. One finds the extent of each filter. The other applies a
// floor that depends on the example's peak.
//
// Operands: with the option `floors`, which is then 1 or 2, that many follow the filters. They and
// the options scale and reference are those of the CPU's `logarithm`.
// Scratch: extents (bands or 0, 2), and with two floors peaks (blocks in a row), or else (0).
#include "ops/stft/cuda.h"

namespace jaxdsp::gpu {
namespace {

template <class T>
struct Logarithm {
  Index terms;  // The number of floors. Zero means no logarithm.
  DeviceRows<const T> floors;
  T scale, log_reference;

  __device__ T operator()(T value, T floor) const {
    return scale * (log(larger(value, floor)) - log_reference);
  }
};

// One warp for each line of each bank.
template <class T>
__global__ void scan_lines(DeviceRows<const T> banks, unsigned lines, int size, int line_stride,
                           int stride, DeviceRows<std::int32_t> extents) {
  const unsigned row = blockIdx.x / lines, line = blockIdx.x % lines;
  const T* weights = banks[row] + Index(line) * line_stride;
  int first = size, end = 0;
  for (int i = threadIdx.x; i < size; i += kWarp) {
    if (weights[Index(i) * stride] != 0) first = min(first, i), end = i + 1;
  }
  first = warp_reduce(first, [](int a, int b) { return min(a, b); });
  end = warp_reduce(end, [](int a, int b) { return max(a, b); });
  if (threadIdx.x == 0) reinterpret_cast<Extent*>(extents[row])[line] = {first, end};
}

template <class T>
__device__ T apply_floor(const Analysis<T>& args, const Complex<T>& X) {
  if (args.power == 2) return X.re * X.re + (X.im * X.im + args.epsilon);
  return args.power == 1 ? args.magnitude(X) : pow(args.magnitude(X), args.power);
}

template <class T>
__global__ void __launch_bounds__(kFrameThreads)
    transform_frames(const __grid_constant__ Analysis<T> args, Logarithm<T> logarithm,
                     unsigned groups, DeviceRows<std::int32_t> extents, DeviceRows<T> out,
                     DeviceRows<T> peaks) {
  const unsigned row = blockIdx.x / groups, group = blockIdx.x % groups;
  const Index first = Index(group) * args.fft.lanes;
  const int present = min(args.frames - first, Index(args.fft.lanes));
  const int valid = max(min(args.counts[row] - first, Index(present)), Index(0));
  const Spectra<T> spectra(args.fft);
  const Frames<T> frames(args, row, first, valid);
  if (valid > 0) {
    frames.load(spectra);
    spectra.transform([&](int, int, const Complex<T>& X) {
      return args.power == 0 ? X : Complex<T>{apply_floor(args, X), 0};
    });
  }

  if (args.power == 0) {
    Point<T>* y = reinterpret_cast<Point<T>*>(out[row]) + first;
    spectra.for_each(args.features, [&](int lane, int k) {
      if (lane >= present) return;
      y[k * args.frames + lane] = lane < valid ? spectra.bin(lane, k) : Point<T>({0, 0});
    });
    return;
  }

  T* y = out[row] + first;
  const T least = logarithm.terms ? logarithm.floors[row][0] : 0;
  T peak = 0;
  const auto put = [&](int lane, int output, T value) {
    peak = larger(peak, value);
    y[output * args.frames + lane] = logarithm.terms ? logarithm(value, least) : value;
  };
  const T* filters = args.filters[row];
  const Extent* bands = reinterpret_cast<const Extent*>(extents[args.sharing_row(row)]);
  const auto band = [&](int lane, int m) {
    const T* weights = filters + Index(m) * args.fft.bins();
    const Extent extent = bands[m];
    T sum = 0;
    for (int k = extent.first; k < extent.end; ++k) sum += weights[k] * spectra.bin(lane, k).re;
    return sum;
  };
  spectra.for_each(args.outputs(), [&](int lane, int m) {
    if (lane >= valid) {
      if (lane < present) y[m * args.frames + lane] = 0;
    } else if (m < args.features) {
      put(lane, m, args.has_filters ? band(lane, m) : spectra.bin(lane, m).re);
    }
  });
  if (args.energy) {
    frames.for_each_sum(
        [&](int lane, int i) {
          return frames.centred_sample(lane, i) * frames.centred_sample(lane, i);
        },
        [&](int lane, T sum) { put(lane, args.features, sum); });
  }
  if (logarithm.terms == 2) {
    peak = block_maximum(peak);
    if (threadIdx.x == 0) peaks[row][group] = peak;
  }
}

// A few blocks for each row, each of which takes some of its frames.
template <class T>
__global__ void __launch_bounds__(kFrameThreads)
    floor_below_peak(Logarithm<T> logarithm, DeviceLengths counts, int outputs, unsigned groups,
                     unsigned pieces, DeviceRows<T> peaks, DeviceRows<T> out) {
  const unsigned row = blockIdx.x / pieces, piece = blockIdx.x % pieces;
  T peak = 0;
  for (unsigned i = threadIdx.x; i < groups; i += blockDim.x) peak = larger(peak, peaks[row][i]);
  const T* floors = logarithm.floors[row];
  const T floor = logarithm(block_maximum(peak) * floors[1], floors[0]);
  const Index frames = counts.most, count = counts[row];
  T* y = out[row];
  for (Index f = piece * kWarp + threadIdx.x % kWarp; f < count; f += pieces * kWarp) {
    for (int m = threadIdx.x / kWarp; m < outputs; m += blockDim.x / kWarp) {
      T& value = y[m * frames + f];
      if (!(value >= floor)) value = larger(value, floor);
    }
  }
}

template <class T>
Logarithm<T> logarithm_of(const Call& call, const DeviceBatch& batch, const Analysis<T>& args) {
  const Index terms = call.integer("floors", 0, 2);
  if (terms == 0) return {};
  require(args.power != 0 && call.real("scale") > 0,
          "a logarithm needs a power and a positive scale");
  return {terms, batch.operand<T>(4 + args.has_filters, {terms}), T(call.real("scale")),
          T(std::log(call.real("reference")))};
}

template <class T>
void run(const Call& call) {
  // Enough blocks to fill a card. Each reads all of its row's peaks, so there should be no more.
  constexpr Index kFlooringBlocks = 4096;
  const DeviceBatch batch(call, 2);
  const Analysis<T> args(call, batch, call.results[0]);
  const Logarithm<T> logarithm = logarithm_of(call, batch, args);
  const Index rows = batch.rows(), groups = ceil_div(args.frames, args.fft.lanes);
  const auto out =
      args.power == 0
          ? batch.result<std::complex<T>>(0, {args.outputs(), args.frames}).template parts<T>()
          : batch.result<T>(0, {args.outputs(), args.frames});
  const auto extents = batch.result<std::int32_t>(1, {args.has_filters ? args.features : 0, 2});
  const auto peaks = batch.result<T>(2, {logarithm.terms == 2 ? groups : 0});
  if (rows == 0) return;

  find_extents(call, rows, args, false, extents);
  launch(call, {rows * groups, kFrameThreads, args.fft.shared_bytes()}, transform_frames<T>, args,
         logarithm, unsigned(groups), extents, out, peaks);
  if (logarithm.terms < 2) return;
  const Index pieces = std::min(ceil_div(args.frames, kWarp), ceil_div(kFlooringBlocks, rows));
  launch(call, {rows * pieces, kFrameThreads}, floor_below_peak<T>, logarithm, args.counts,
         args.outputs(), unsigned(groups), unsigned(pieces), peaks, out);
}

}  // namespace

template <class T>
void find_extents(const Call& call, Index rows, const Analysis<T>& args, bool of_bins,
                  const DeviceRows<std::int32_t>& extents) {
  if (!args.has_filters) return;
  const int bins = args.fft.bins(), lines = of_bins ? bins : args.features;
  const Index banks = args.filters.offsets.is_shared() ? 1 : rows;
  launch(call, {banks * lines, kWarp}, scan_lines<T>, args.filters, unsigned(lines),
         of_bins ? args.features : bins, of_bins ? 1 : bins, of_bins ? bins : 1, extents);
}

#define JAXDSP_INSTANTIATE(T)                                              \
  template void find_extents(const Call&, Index, const Analysis<T>&, bool, \
                             const DeviceRows<std::int32_t>&);
JAXDSP_INSTANTIATE(float)
JAXDSP_INSTANTIATE(double)

JAXDSP_DEFINE_CUDA_KERNEL(stft, run)

}  // namespace jaxdsp::gpu
