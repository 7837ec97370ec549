// The map s -> matrix s + offset, which is any number of steps of a linear recurrence.
#pragma once

#include <array>

#include "cuda/call.h"

namespace jaxdsp::gpu {

template <int N>
struct Affine {
  using State = std::array<double, N>;

  double matrix[N][N];
  State offset;

  __device__ static Affine identity() {
    Affine map = {};
    for (int i = 0; i < N; ++i) map.matrix[i][i] = 1;
    return map;
  }

  // A zero state stays zero, even where the growth of an unstable filter has overflowed the matrix.
  __device__ State operator()(const State& s) const {
    State next = offset;
    for (int j = 0; j < N; ++j) {
      if (s[j] == 0) continue;
      for (int i = 0; i < N; ++i) next[i] += matrix[i][j] * s[j];
    }
    return next;
  }

  // Applies the map of a single step. Here a NaN coefficient must reach even a zero state.
  __device__ State step(const State& s) const {
    State next = offset;
    for (int j = 0; j < N; ++j) {
      for (int i = 0; i < N; ++i) next[i] += matrix[i][j] * s[j];
    }
    return next;
  }

  __device__ Affine then(const Affine& late) const {
    Affine both;
    for (int i = 0; i < N; ++i) {
      for (int j = 0; j < N; ++j) {
        both.matrix[i][j] = late.matrix[i][0] * matrix[0][j];
        for (int k = 1; k < N; ++k) both.matrix[i][j] += late.matrix[i][k] * matrix[k][j];
      }
    }
    both.offset = late(offset);
    return both;
  }
};

}  // namespace jaxdsp::gpu
