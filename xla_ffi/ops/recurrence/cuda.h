// Solves a linear recurrence whose coefficients change with every sample, from rest and in double
// precision. The kernels `recurrence` and `allpole` differ only in how they make a step.
//
// Every step is an affine map of the state. A row of several spans takes two launches: the first
// composes each span's maps, and in the second each block starts from the spans before its own.
//
// Scratch, in double precision: maps (spans - 1, states + 1, states). Options: also spans.
#pragma once

#include "cuda/affine.h"
#include "cuda/collectives.h"
#include "cuda/rows.h"
#include "cuda/tile.h"

namespace jaxdsp::gpu {

constexpr int kSteps = 8, kThreads = 128;

// A rule makes a step from the values of its inputs. The state's first entries are its outputs.
template <int kInputCount, int kStateCount, int kOutputCount>
struct Rule {
  static constexpr int kInputs = kInputCount, kOutputs = kOutputCount;
  using Map = Affine<kStateCount>;
};

// Step t of an input or an output is row[origin + t * stride]. An input is zero before `onset`.
template <class T>
struct Sequence {
  DeviceRows<T> rows;
  Index origin;
  int stride, onset = 0;
};

template <class T, class R>
using Inputs = std::array<Sequence<const T>, R::kInputs>;
template <class T, class R>
using Outputs = std::array<Sequence<T>, R::kOutputs>;

// A thread's steps within one tile.
template <class T, class R>
class Steps {
  using Map = typename R::Map;

 public:
  __device__ Steps(const Inputs<T, R>& inputs, unsigned row, Index first, Index samples) {
    JAXDSP_UNROLL
    for (int k = 0; k < R::kInputs; ++k) {
      const Sequence<const T>& input = inputs[k];
      const T* data = input.rows[row];
      Tile<T, kSteps, kThreads>::load(values_[k], [&](int i) {
        const Index t = first + i;
        return input.onset <= t && t < samples ? data[input.origin + t * input.stride] : 0;
      });
    }
  }

  __device__ Map operator[](int n) const {
    double values[R::kInputs];
    JAXDSP_UNROLL
    for (int k = 0; k < R::kInputs; ++k) values[k] = values_[k][n];
    return R::step(values);
  }

  __device__ Map composed() const {
    Map map = Map::identity();
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) {
      const auto offset = (*this)[n].step(map.offset);
      map = map.then((*this)[n]);
      map.offset = offset;
    }
    return map;
  }

 private:
  T values_[R::kInputs][kSteps];
};

template <class T, class R>
__global__ void __launch_bounds__(kThreads, 2)
    compose_spans(const __grid_constant__ Inputs<T, R> inputs, Index samples, Spans spans,
                  DeviceRows<double> maps) {
  using Map = typename R::Map;
  const unsigned row = blockIdx.x / (spans.count - 1), span = blockIdx.x % (spans.count - 1);
  const Index end = min((span + 1) * spans.size, samples);
  Map whole = Map::identity();
  for (Index first = span * spans.size; first < end; first += kSteps * blockDim.x) {
    whole = whole.then(scan(Steps<T, R>(inputs, row, first, samples).composed()).whole);
  }
  if (threadIdx.x == 0) reinterpret_cast<Map*>(maps[row])[span] = whole;
}

template <class T, class R>
__global__ void __launch_bounds__(kThreads, 2)
    solve_spans(const __grid_constant__ Inputs<T, R> inputs, Index samples, Spans spans,
                DeviceRows<double> maps, const __grid_constant__ Outputs<T, R> outputs) {
  using Map = typename R::Map;
  const unsigned row = blockIdx.x / spans.count, span = blockIdx.x % spans.count;
  const Map* earlier = reinterpret_cast<const Map*>(maps[row]);
  typename Map::State carried = {};
  for (unsigned first = 0; first < span; first += blockDim.x) {
    const unsigned own = first + threadIdx.x;
    carried = scan(own < span ? earlier[own] : Map::identity()).whole(carried);
  }

  const Index end = min((span + 1) * spans.size, samples);
  for (Index first = span * spans.size; first < end; first += kSteps * blockDim.x) {
    const Steps<T, R> steps(inputs, row, first, samples);
    const Scan<Map> composed = scan(steps.composed());
    auto state = composed.before(carried);
    carried = composed.whole(carried);
    T y[R::kOutputs][kSteps];
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) {
      state = steps[n].step(state);
      for (int k = 0; k < R::kOutputs; ++k) y[k][n] = static_cast<T>(state[k]);
    }
    JAXDSP_UNROLL
    for (int k = 0; k < R::kOutputs; ++k) {
      const Sequence<T>& output = outputs[k];
      T* data = output.rows[row];
      Tile<T, kSteps, kThreads>::store(y[k], [&](int i, T value) {
        if (first + i < end) data[output.origin + (first + i) * output.stride] = value;
      });
    }
  }
}

template <class T, class R>
void solve(const Call& call, const DeviceBatch& batch, const Inputs<T, R>& inputs,
           const Outputs<T, R>& outputs) {
  constexpr Index kStates = std::tuple_size_v<typename R::Map::State>;
  const Index samples = call.results[0].extent(0);
  const Spans spans(call, samples, kSteps * kThreads);
  const auto maps =
      batch.result<double>(call.results.size() - 1, {spans.count - 1, kStates + 1, kStates});
  const int threads = Tile<T, kSteps, kThreads>::threads(samples);
  launch(call, {batch.rows() * (spans.count - 1), threads}, compose_spans<T, R>, inputs, samples,
         spans, maps);
  launch(call, {batch.rows() * spans.count, threads}, solve_spans<T, R>, inputs, samples, spans,
         maps, outputs);
}

template <class T>
Sequence<T> along_time(const DeviceRows<T>& rows, Index samples, bool backwards) {
  return {rows, backwards ? samples - 1 : 0, backwards ? -1 : 1};
}

}  // namespace jaxdsp::gpu
