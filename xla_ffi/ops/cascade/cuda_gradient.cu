// cascade_gradient: pulls cotangents back through `cascade`.
//
// With g the cotangent of a section's output, the adjoint state obeys l[n] = A' l[n+1] + C' g[n],
// and the gradient of the system matrix is the sum over n of (l[n+1], g[n]) (s[n], u[n])'. A block
// sweeps its span once, and keeps only the states between tiles. It then goes back tile by tile,
// and recomputes each section's s and u from those.
//
// Scratch, in double precision: that of `cascade`; the adjoint's ends (spans - 1, states); the
// states before each tile (tiles, states); and each span's sums (spans, sections, 3, 3).
#include "ops/cascade/cuda.h"

namespace jaxdsp::gpu {
namespace {

// Half the steps of `cascade`, since a thread holds five numbers for each.
constexpr int kSteps = 8;
// Every thread keeps a state for each section in shared memory.
constexpr int kMostSectionsInGradient = 16;

template <class T>
using GradientTile = Tile<T, kSteps, kCascadeThreads>;

struct Workspace {
  DeviceRows<double> ends, columns, adjoint_ends, checkpoints, sums;
};

// The adjoint state with which this thread starts. `carried` enters at the last valid step.
__device__ State adjoint_start(const Section<kSteps>& section, const State& carried,
                               const double (&g)[kSteps], const Share<kSteps>& share) {
  const auto& leap = section.leap;
  const System adjoint = section.system.transposed();
  Affine<2> map = {{{leap[0][0], leap[1][0]}, {leap[0][1], leap[1][1]}}, {0, 0}};
  if (share.is_last) map.offset = carried;
  JAXDSP_UNROLL
  for (int n = kSteps - 1; n >= 0; --n) {
    if (n < share.valid) adjoint.step(map.offset, g[n]);
  }
  const State before = scan</*kReversed=*/true>(map).before.offset;
  return share.is_last ? carried : before;
}

// Pulls g back through a section that got `u` from the state `s`. Moves `costate` past the tile,
// and adds to the nine `sums` of this thread's warp.
__device__ void pull_back_tile(const Section<kSteps>& section, State s, const double (&u)[kSteps],
                               double (&g)[kSteps], const Share<kSteps>& share, double* costate,
                               double* sums) {
  State l = adjoint_start(section, {costate[0], costate[1]}, g, share);
  const System system = section.system, adjoint = system.transposed();
  State seen[kSteps];
  JAXDSP_UNROLL
  for (int n = 0; n < kSteps; ++n) {
    seen[n] = s;
    system.step(s, u[n]);
  }
  double terms[3][3] = {};
  JAXDSP_UNROLL
  for (int n = kSteps - 1; n >= 0; --n) {
    if (n >= share.valid) continue;
    const double left[] = {l[0], l[1], g[n]}, right[] = {seen[n][0], seen[n][1], u[n]};
    JAXDSP_UNROLL
    for (int i = 0; i < 9; ++i) terms[i / 3][i % 3] += left[i / 3] * right[i % 3];
    g[n] = adjoint.step(l, g[n]);
  }
  if (threadIdx.x == 0) costate[0] = l[0], costate[1] = l[1];
  JAXDSP_UNROLL
  for (int i = 0; i < 9; ++i) {
    const double sum = warp_sum(terms[i / 3][i % 3]);
    if (threadIdx.x % kWarp == 0) sums[i] += sum;
  }
}

template <class T>
__global__ void __launch_bounds__(kCascadeThreads)
    pull_back_spans(const __grid_constant__ Cascade<T> args, Drive<T> drive, Drive<T> cotangent,
                    Workspace work, DeviceRows<T> out, DeviceRows<T> out_state) {
  __shared__ Section<kSteps> sections[kMostSectionsInGradient];
  __shared__ double state[2 * kMostSectionsInGradient], costate[2 * kMostSectionsInGradient];
  __shared__ double sums[kCascadeThreads / kWarp][9 * kMostSectionsInGradient];
  const unsigned row = blockIdx.x / args.spans.count;
  const int own = threadIdx.x, span = blockIdx.x % args.spans.count, states = args.states();
  const Index length = args.lengths[row], last_span = (length - 1) / args.spans.size;
  const Index first = span * args.spans.size, end = min(first + args.spans.size, args.samples);
  T* pulled = out[row];
  for (Index n = max(first, length) + own; n < end; n += blockDim.x) pulled[n] = 0;
  if (span > last_span) return;

  if (own < args.sections) {
    sections[own].prepare(args.systems[row] + 9 * own, args.remainders[row] + 9 * own, false);
  }
  for (int i = own % kWarp; i < 9 * args.sections; i += kWarp) sums[own / kWarp][i] = 0;
  const double* columns = work.columns[args.sharing_row(row)];
  join_spans(state, states, drive.state[row], work.ends[row], span, columns, false);
  join_spans(costate, states, cotangent.state[row], work.adjoint_ends[row], last_span - span,
             columns, true);

  const int size = GradientTile<T>::size(), tiles = ceil_div(min(end, length) - first, size);
  double* checkpoints = work.checkpoints[row] + first / size * states;
  State* starts = shared_array<State>() + own;  // This thread's, for one section after another.
  const auto load = [&](const T* signal, int tile, auto& values) {
    GradientTile<T>::load(values, [&](int i) {
      const Index step = first + Index(tile) * size + i;
      return step < length ? signal[args.sample(step, length)] : 0;
    });
  };
  const T *signal = drive.signal[row], *signal_cotangent = cotangent.signal[row];
  double u[kSteps], g[kSteps];
  for (int tile = 0; tile < tiles; ++tile) {
    load(signal, tile, u);
    if (own < states) checkpoints[tile * states + own] = state[own];
    for (int i = 0; i < args.sections && tile + 1 < tiles; ++i) {
      filter_tile(sections[i], state + 2 * i, u, Share<kSteps>(size));
    }
  }
  for (int tile = tiles - 1; tile >= 0; --tile) {
    const Index start = first + Index(tile) * size;
    const Share<kSteps> share(min(length - start, Index(size)));
    if (own < states) state[own] = checkpoints[tile * states + own];
    T x[kSteps];
    load(signal, tile, x);
    const auto rewind = [&] {
      JAXDSP_UNROLL
      for (int n = 0; n < kSteps; ++n) u[n] = x[n];
    };
    rewind();
    for (int i = 0; i < args.sections; ++i) {
      starts[i * blockDim.x] = filter_tile(sections[i], state + 2 * i, u, share);
    }
    load(signal_cotangent, tile, g);
    for (int i = args.sections - 1; i >= 0; --i) {
      rewind();
      for (int k = 0; k < i; ++k) sections[k].filter(starts[k * blockDim.x], u, share.valid);
      pull_back_tile(sections[i], starts[i * blockDim.x], u, g, share, costate + 2 * i,
                     sums[own / kWarp] + 9 * i);
    }
    GradientTile<T>::store(g, [&](int i, T value) {
      if (start + i < length) pulled[args.sample(start + i, length)] = value;
    });
  }

  if (span == 0 && own < states) out_state[row][own] = static_cast<T>(costate[own]);
  for (int i = own; i < 9 * args.sections; i += blockDim.x) {
    double sum = 0;
    for (unsigned warp = 0; tiles > 0 && warp < blockDim.x / kWarp; ++warp) sum += sums[warp][i];
    work.sums[row][span * 9 * args.sections + i] = sum;
  }
}

// One warp for each entry of each system.
template <class T>
__global__ void add_spans(const __grid_constant__ Cascade<T> args, DeviceRows<double> sums,
                          DeviceRows<T> out) {
  const unsigned row = blockIdx.x / args.sections;
  const int entry = blockIdx.x % args.sections * 9 + threadIdx.x / kWarp;
  const int last_span = (args.lengths[row] - 1) / args.spans.size;
  double sum = 0;
  for (int span = threadIdx.x % kWarp; span <= last_span; span += kWarp) {
    sum += sums[row][span * 9 * args.sections + entry];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % kWarp == 0) out[row][entry] = static_cast<T>(sum);
}

template <class T>
void run(const Call& call) {
  const DeviceBatch batch(call, 1);
  const Cascade<T> args(call, batch, kMostSectionsInGradient);
  const Index rows = batch.rows(), spans = args.spans.count, states = args.states();
  const auto drive_from = [&](int signal) {
    return Drive<T>{batch.operand<T>(signal, {args.samples}),
                    batch.operand<T>(signal + 1, {args.sections, 2})};
  };
  const Drive<T> drive = drive_from(0), cotangent = drive_from(5);
  const auto out = batch.result<T>(0, {args.samples}),
             out_state = batch.result<T>(1, {args.sections, 2});
  const auto out_systems = batch.result<T>(2, {args.sections, 3, 3});
  const Workspace work = {
      batch.result<double>(3, {spans - 1, states}),
      batch.result<double>(4, {spans > 1 ? states : 0, states}),
      batch.result<double>(5, {spans - 1, states}),
      batch.result<double>(6, {ceil_div(args.samples, GradientTile<T>::kMostSteps), states}),
      batch.result<double>(7, {spans, args.sections, 3, 3})};

  find_span_ends(call, rows, args, drive, false, work.ends, work.columns);
  find_span_ends(call, rows, args, cotangent, true, work.adjoint_ends, {});
  const int threads = GradientTile<T>::threads(args.samples);
  launch(call, {rows * spans, threads, Index(sizeof(State)) * threads * args.sections},
         pull_back_spans<T>, args, drive, cotangent, work, out, out_state);
  launch(call, {rows * args.sections, 9 * kWarp}, add_spans<T>, args, work.sums, out_systems);
}

}  // namespace

JAXDSP_DEFINE_CUDA_KERNEL(cascade_gradient, run)

}  // namespace jaxdsp::gpu
