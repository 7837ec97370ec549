// resample_periodic: polyphase resampling as a matrix product, in one launch.
//
// The weights repeat after a period of inputs and outputs, and a panel is 16 outputs of that
// period. A block takes one panel in many periods. Each thread keeps that panel's sums for a few
// periods in registers, so every sample that it reads serves 16 products.
#include "cuda/launch.h"
#include "cuda/rows.h"

namespace jaxdsp::gpu {
namespace {

constexpr int kPanel = 16;  // Also the taps that are brought into shared memory at a time.
constexpr int kThreads = 128;
template <class T>
constexpr int kPeriods = 16 / sizeof(T);  // For each thread.

template <class T>
struct Resampler {
  DeviceRows<const T> x;
  DeviceLengths lengths, counts;
  const T* weights;            // (panels, span, kPanel)
  const std::int32_t* starts;  // Each panel's first input in period 0.
  Index span, in_period, out_period, size;
  unsigned panels, groups;  // A group is the periods of one block.
};

template <class T>
__global__ void __launch_bounds__(kThreads)
    resample_panels(const __grid_constant__ Resampler<T> args, DeviceRows<T> out) {
  // A line for each period, of inputs and in the end of outputs. Its odd length spreads the banks.
  __shared__ T lines[kPeriods<T> * kThreads][kPanel + 1];
  __shared__ __align__(16) T taps[kPanel][kPanel];
  const unsigned panel = blockIdx.x % args.panels, row = blockIdx.x / args.panels / args.groups;
  const int periods = kPeriods<T> * blockDim.x;
  const Index first_period = Index(blockIdx.x / args.panels % args.groups) * periods;
  const Index length = args.lengths[row], count = args.counts[row];
  // To move whole lines, neighbouring threads take neighbouring columns.
  const int column = threadIdx.x % kPanel, first_line = threadIdx.x / kPanel;
  const int lines_at_once = blockDim.x / kPanel;

  const T* x = args.x[row];
  const T* weights = args.weights + panel * args.span * kPanel;
  const Index origin = (first_period + first_line) * args.in_period + args.starts[panel] + column;
  const Index span = first_period * args.out_period < count ? args.span : 0;
  T sums[kPeriods<T>][kPanel] = {};
  for (Index tap = 0; tap < span; tap += kPanel) {
    const std::uint64_t readable = tap + column < span ? length : 0;
    Index n = origin + tap;
    JAXDSP_UNROLL
    for (int i = 0; i < kPeriods<T> * kPanel; ++i, n += lines_at_once * args.in_period) {
      lines[first_line + i * lines_at_once][column] = std::uint64_t(n) < readable ? x[n] : 0;
    }
    for (int t = first_line; t < kPanel; t += lines_at_once) {
      taps[t][column] = tap + t < span ? weights[(tap + t) * kPanel + column] : 0;
    }
    __syncthreads();
    JAXDSP_UNROLL
    for (int t = 0; t < kPanel; ++t) {
      JAXDSP_UNROLL
      for (int r = 0; r < kPeriods<T>; ++r) {
        const T sample = lines[r * blockDim.x + threadIdx.x][t];
        JAXDSP_UNROLL
        for (int k = 0; k < kPanel; ++k) sums[r][k] += taps[t][k] * sample;
      }
    }
    __syncthreads();
  }

  JAXDSP_UNROLL
  for (int r = 0; r < kPeriods<T>; ++r) {
    JAXDSP_UNROLL
    for (int k = 0; k < kPanel; ++k) lines[r * blockDim.x + threadIdx.x][k] = sums[r][k];
  }
  __syncthreads();
  T* y = out[row];
  const Index place = Index(panel) * kPanel + column;
  for (int line = first_line; line < periods && place < args.out_period; line += lines_at_once) {
    const Index m = (first_period + line) * args.out_period + place;
    if (m < args.size) y[m] = m < count ? lines[line][column] : 0;
  }
}

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Index samples = call.operands.at(0).extent(0), size = call.results[0].extent(0);
  const Index in_period = call.integer("in_period", 1, INT32_MAX);
  const Index out_period = call.integer("out_period", 1, INT32_MAX);
  const Index panels = ceil_div(out_period, kPanel), span = call.operands.at(3).extent(1);
  const Index periods = ceil_div(size, out_period);
  const int threads = threads_for(ceil_div(periods, kPeriods<T>), kThreads);
  const Index groups = ceil_div(periods, kPeriods<T> * threads);
  const Resampler<T> args = {batch.operand<T>(0, {samples}),
                             batch.lengths(1, samples),
                             batch.lengths(2, size),
                             batch.table<T>(3, {panels, span, kPanel}),
                             batch.table<std::int32_t>(4, {panels}),
                             span,
                             in_period,
                             out_period,
                             size,
                             unsigned(panels),
                             unsigned(groups)};
  launch(call, {batch.rows() * groups * panels, threads}, resample_panels<T>, args,
         batch.result<T>(0, {size}));
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(resample_periodic, run)

}  // namespace jaxdsp::gpu
