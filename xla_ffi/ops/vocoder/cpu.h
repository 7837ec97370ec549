// The arguments that both vocoders take.
//
// Operands: X (bins, time), complex and zero from a row's length on; lengths (); counts ();
// frames (size), int32; shares (size); start (bins), the starting phase, or zero for input 0's.
// Results: y (bins, size), zero from a row's count on; end (bins), the phase that would come next.
#pragma once

#include "runtime/call.h"

namespace jaxdsp {

template <class T>
struct VocoderArguments {
  using Z = std::complex<T>;
  const Call& call;
  const Batch batch{call, 2};
  const Index bins = call.results[0].extent(1), size = call.results[0].extent(0);
  const Index time = call.operands.at(0).extent(0);
  const Rows<const Z> x = batch.operand<Z>(0, {bins, time}), start = batch.operand<Z>(5, {bins});
  const Lengths lengths = batch.lengths(1, time), counts = batch.lengths(2, size);
  const Rows<const std::int32_t> frames = batch.operand<std::int32_t>(3, {size});
  const Rows<const T> shares = batch.operand<T>(4, {size});
  const Rows<Z> y = batch.result<Z>(0, {bins, size}), end = batch.result<Z>(1, {bins});
};

}  // namespace jaxdsp
