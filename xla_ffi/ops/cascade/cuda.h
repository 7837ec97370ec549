// What the cascade and its gradient share.
//
// Notation: a section is s[n+1] = A s[n] + B u[n] and y[n] = C s[n] + D u[n], always in double
// precision. Its adjoint is the transposed section, run against time.
//
// A tile passes through one section after another. Each thread finds the map that its own steps
// apply to the state, a scan of those gives every thread its first state, and all run from there.
//
// A row of several spans takes two launches. The first finds the state e[j] in which span j ends
// if it starts at rest, and the matrix P by which a span changes the state with no input. In the
// second, each block finds its first state from s[j+1] = P s[j] + e[j].
#pragma once

#include "cuda/affine.h"
#include "cuda/collectives.h"
#include "cuda/rows.h"
#include "cuda/tile.h"

namespace jaxdsp::gpu {

using State = Affine<2>::State;

constexpr int kCascadeThreads = 128;
constexpr int kMostSections = 32;

template <class T>
using CascadeTile = Tile<T, 16, kCascadeThreads>;

template <class T>
struct Cascade {
  Index samples;
  int sections;
  Spans spans;
  bool backwards;
  DeviceRows<const T> systems, remainders;
  DeviceLengths lengths;

  Cascade(const Call& call, const DeviceBatch& batch, int most_sections)
      : samples(call.results[0].extent(0)),
        sections(std::min<Index>(call.operands.at(1).extent(1), most_sections)),
        spans(call, samples, CascadeTile<T>::kMostSteps),
        backwards(call.flag("backwards")),
        systems(batch.operand<T>(2, {sections, 3, 3})),
        remainders(batch.operand<T>(3, {sections, 3, 3})),
        lengths(batch.lengths(4, samples)) {}

  JAXDSP_INLINE int states() const { return 2 * sections; }

  // Rows that share a filter share its matrix P. This is the row that computes it.
  __device__ unsigned sharing_row(unsigned row) const {
    return systems.offsets.is_shared() && remainders.offsets.is_shared() ? 0 : row;
  }

  // The sample that is taken at a step. Steps past the length stand for the padding.
  __device__ Index sample(Index step, Index length) const {
    return backwards && step < length ? length - 1 - step : step;
  }
};

// A signal and its initial state.
template <class T>
struct Drive {
  DeviceRows<const T> signal, state;
};

struct System {
  double m[3][3];  // [[A, B], [C, D]]

  __device__ System transposed() const {
    return {
        {{m[0][0], m[1][0], m[2][0]}, {m[0][1], m[1][1], m[2][1]}, {m[0][2], m[1][2], m[2][2]}}};
  }

  __device__ double step(State& s, double u) const {
    const double y = m[2][2] * u + m[2][0] * s[0] + m[2][1] * s[1];
    s = {m[0][2] * u + m[0][0] * s[0] + m[0][1] * s[1],
         m[1][2] * u + m[1][0] * s[0] + m[1][1] * s[1]};
    return y;
  }
};

// A section's tables, in shared memory. Their alignment lets a thread read two entries at once.
template <int kSteps>
struct alignas(16) Section {
  State reach[kSteps];  // A^(kSteps-1-n) B
  double leap[2][2];    // A^kSteps
  System system;

  template <class T>
  __device__ void prepare(const T* rounded, const T* remainder, bool transposed) {
    System own;
    JAXDSP_UNROLL
    for (int i = 0; i < 9; ++i) own.m[i / 3][i % 3] = double(rounded[i]) + remainder[i];
    system = own = transposed ? own.transposed() : own;
    State response = {own.m[0][2], own.m[1][2]}, first = {1, 0}, second = {0, 1};
    for (int n = kSteps - 1; n >= 0; --n) {
      reach[n] = response;
      own.step(response, 0), own.step(first, 0), own.step(second, 0);
    }
    for (int i = 0; i < 2; ++i) leap[i][0] = first[i], leap[i][1] = second[i];
  }

  // Filters the first `valid` steps in place, and returns the state after them.
  __device__ State filter(State s, double (&u)[kSteps], int valid) const {
    const System in_registers = system;
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) {
      if (n < valid) u[n] = in_registers.step(s, u[n]);
    }
    return s;
  }

  __device__ Affine<2> map_of(const double (&u)[kSteps]) const {
    Affine<2> map = {{{leap[0][0], leap[0][1]}, {leap[1][0], leap[1][1]}}, {0, 0}};
    JAXDSP_UNROLL
    for (int n = 0; n < kSteps; ++n) {
      map.offset[0] += reach[n][0] * u[n];
      map.offset[1] += reach[n][1] * u[n];
    }
    return map;
  }
};

// A thread's part of a tile that has `steps` valid ones.
template <int kSteps>
struct Share {
  int valid;     // Negative or above kSteps, for a thread that holds none or only valid ones.
  bool is_last;  // Whether it holds the tile's last valid step.

  __device__ explicit Share(int steps)
      : valid(steps - threadIdx.x * kSteps), is_last(0 < valid && valid <= kSteps) {}
};

// Filters a tile through a section, whose `state` in shared memory moves past the tile. Returns the
// state that this thread started from.
template <int kSteps>
__device__ State filter_tile(const Section<kSteps>& section, double* state, double (&u)[kSteps],
                             const Share<kSteps>& share) {
  const State carried = {state[0], state[1]};
  const State start = scan(section.map_of(u)).before(carried);
  const State end = section.filter(start, u, share.valid);
  if (share.is_last) state[0] = end[0], state[1] = end[1];
  return start;
}

// Sets `state`, in shared memory, to that after `spans` spans. `ends` are their e, in which the
// first has `initial` included. `columns` are those of P, whose transpose serves the adjoint.
template <class T>
__device__ void join_spans(double* state, int states, const T* initial, const double* ends,
                           int spans, const double* columns, bool adjoint) {
  constexpr int kAhead = 8;  // End states fetched at once, to wait for memory less often.
  const int own = threadIdx.x;
  if (own < states) state[own] = spans == 0 ? initial[own] : ends[own];
  // A section's state depends on its own and on those of the sections that feed it.
  const int first = adjoint ? own / 2 * 2 : 0, last = adjoint ? states : own / 2 * 2 + 2;
  for (int span = 1; span < spans; span += kAhead) {
    double next[kAhead];
    JAXDSP_UNROLL
    for (int k = 0; k < kAhead; ++k) {
      next[k] = own < states && span + k < spans ? ends[(span + k) * states + own] : 0;
    }
    JAXDSP_UNROLL
    for (int k = 0; k < kAhead; ++k) {
      if (span + k >= spans) break;
      __syncthreads();
      for (int j = first; j < last && own < states; ++j) {
        const double weight = columns[adjoint ? own * states + j : j * states + own];
        if (state[j] != 0) next[k] += weight * state[j];
      }
      __syncthreads();
      if (own < states) state[own] = next[k];
    }
  }
}

// The first launch. It fills `ends` with e of all spans but the last, in the order in which they
// are run. Unless it is for the adjoint, it also fills `columns`.
template <class T>
void find_span_ends(const Call& call, Index rows, const Cascade<T>& cascade, const Drive<T>& drive,
                    bool adjoint, const DeviceRows<double>& ends,
                    const DeviceRows<double>& columns);

}  // namespace jaxdsp::gpu
