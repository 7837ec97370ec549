// cascade: second-order sections in series. See cuda.h for the method.
//
// Scratch, in double precision: ends (spans - 1, states), and columns (states, states), which is
// (0, states) for one span. There are two states for each section. Options: also spans.
#include "ops/cascade/cuda.h"

namespace jaxdsp::gpu {
namespace {

constexpr int kSteps = 16;

// One block finds each span's end state e. One more for each column of P runs a span of silence
// from a unit state.
template <class T>
__global__ void __launch_bounds__(kCascadeThreads, 3)
    run_to_span_ends(const __grid_constant__ Cascade<T> args, Drive<T> drive, bool adjoint,
                     DeviceRows<double> ends, DeviceRows<double> columns) {
  __shared__ Section<kSteps> sections[kMostSections];
  __shared__ double state[2 * kMostSections];
  const int own = threadIdx.x, states = args.states(), units = adjoint ? 0 : states;
  const unsigned tasks = units + args.spans.count - 1, row = blockIdx.x / tasks;
  const int task = blockIdx.x % tasks, turn = task - units;
  const bool is_column = task < units;
  const Index length = args.lengths[row], last_span = (length - 1) / args.spans.size;
  if (is_column ? args.sharing_row(row) != row : turn >= last_span) return;

  const Index first = (adjoint ? last_span - turn : turn) * args.spans.size;
  const Index steps = is_column ? args.spans.size : min(args.spans.size, length - first);
  if (own < args.sections) {
    sections[own].prepare(args.systems[row] + 9 * own, args.remainders[row] + 9 * own, adjoint);
  }
  if (own < states) state[own] = turn == 0 ? drive.state[row][own] : is_column && own == task;

  const T* x = drive.signal[row];
  for (Index done = 0; done < steps; done += CascadeTile<T>::size()) {
    const int valid = min(steps - done, Index(CascadeTile<T>::size()));
    double u[kSteps];
    CascadeTile<T>::load(u, [&](int i) {
      const Index step = first + (adjoint ? steps - 1 - done - i : done + i);
      return !is_column && i < valid ? x[args.sample(step, length)] : 0;
    });
    for (int k = 0; k < args.sections; ++k) {
      const int i = adjoint ? args.sections - 1 - k : k;
      filter_tile(sections[i], state + 2 * i, u, Share<kSteps>(valid));
    }
  }
  __syncthreads();
  double* out = is_column ? columns[row] + task * states : ends[row] + turn * states;
  if (own < states) out[own] = state[own];
}

template <class T>
__global__ void __launch_bounds__(kCascadeThreads, 3)
    filter_spans(const __grid_constant__ Cascade<T> args, Drive<T> drive, DeviceRows<double> ends,
                 DeviceRows<double> columns, DeviceRows<T> out, DeviceRows<T> out_state) {
  __shared__ Section<kSteps> sections[kMostSections];
  __shared__ double state[2 * kMostSections];
  const unsigned row = blockIdx.x / args.spans.count;
  const int own = threadIdx.x, span = blockIdx.x % args.spans.count;
  const Index length = args.lengths[row], last_span = (length - 1) / args.spans.size;
  const T* x = drive.signal[row];
  T* y = out[row];

  Index first = span * args.spans.size;
  const Index end = min(first + args.spans.size, args.samples);
  if (span <= last_span) {
    if (own < args.sections) {
      sections[own].prepare(args.systems[row] + 9 * own, args.remainders[row] + 9 * own, false);
    }
    join_spans(state, args.states(), drive.state[row], ends[row], span,
               columns[args.sharing_row(row)], false);
  }
  for (; first < min(end, length); first += CascadeTile<T>::size()) {
    const int valid = min(length - first, Index(CascadeTile<T>::size()));
    double u[kSteps];
    CascadeTile<T>::load(u,
                         [&](int i) { return i < valid ? x[args.sample(first + i, length)] : 0; });
    for (int i = 0; i < args.sections; ++i) {
      filter_tile(sections[i], state + 2 * i, u, Share<kSteps>(valid));
    }
    CascadeTile<T>::store(u, [&](int i, T value) {
      if (first + i < end) y[args.sample(first + i, length)] = value;
    });
  }
  for (Index n = first + own; n < end; n += blockDim.x) y[n] = 0;
  if (span == last_span && own < args.states()) out_state[row][own] = static_cast<T>(state[own]);
}

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Cascade<T> args(call, batch, kMostSections);
  const Drive<T> drive = {batch.operand<T>(0, {args.samples}),
                          batch.operand<T>(1, {args.sections, 2})};
  const auto out = batch.result<T>(0, {args.samples}),
             out_state = batch.result<T>(1, {args.sections, 2});
  const auto ends = batch.result<double>(2, {args.spans.count - 1, args.states()});
  const auto columns =
      batch.result<double>(3, {args.spans.count > 1 ? args.states() : 0, args.states()});

  find_span_ends(call, batch.rows(), args, drive, false, ends, columns);
  const int threads =
      CascadeTile<T>::threads(std::max<Index>(args.samples, kSteps * args.states()));
  launch(call, {batch.rows() * args.spans.count, threads}, filter_spans<T>, args, drive, ends,
         columns, out, out_state);
}

}  // namespace

template <class T>
void find_span_ends(const Call& call, Index rows, const Cascade<T>& cascade, const Drive<T>& drive,
                    bool adjoint, const DeviceRows<double>& ends,
                    const DeviceRows<double>& columns) {
  if (cascade.spans.count == 1) return;
  const Index tasks = cascade.spans.count - 1 + (adjoint ? 0 : cascade.states());
  launch(call, {rows * tasks, kCascadeThreads}, run_to_span_ends<T>, cascade, drive, adjoint, ends,
         columns);
}

#define JAXDSP_INSTANTIATE(T)                                                                \
  template void find_span_ends(const Call&, Index, const Cascade<T>&, const Drive<T>&, bool, \
                               const DeviceRows<double>&, const DeviceRows<double>&);
JAXDSP_INSTANTIATE(float)
JAXDSP_INSTANTIATE(double)

JAXDSP_DEFINE_CUDA_KERNEL(cascade, run)

}  // namespace jaxdsp::gpu
