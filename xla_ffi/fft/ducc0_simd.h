// Gives ducc0 our vector type in place of its own, by standing in for "ducc0/infra/simd.h". ducc0's
// own vectors are missing with some compilers, such as Clang on PowerPC, and the kernels need
// transforms of their own width everywhere. This is all of that header which the FFT of the pinned
// release uses.
#pragma once
#define DUCC0_SIMD_H

#include "simd/simd.h"

namespace ducc0 {

template <class T>
using native_simd = jaxdsp::Vector<T>;

template <class T, int N>
struct simd_select {
  using type = jaxdsp::Simd<T, N>;
};

// ducc0 splits a single transform over four lanes.
template <class T, int N>
constexpr bool simd_exists = N == jaxdsp::kLanes<T> || (N == 4 && N < jaxdsp::kLanes<T>);

}  // namespace ducc0
